"""How a part of a recipe declares its name and its options."""

import dataclasses
import functools
from dataclasses import MISSING, dataclass, replace
from typing import Any, ClassVar, Self

#: As a field's metadata, keeps out of run files what changes no number, or stands elsewhere.
UNRECORDED = {"recorded": False}


@dataclass(frozen=True, eq=False)
class Option:
    """What a field's type does not say. Write `rate: Annotated[float, Option("…", above=0)]`.

    Attributes:
        help: One sentence for the command line.
        key: Its name as a flag and in a sweep, if not the field's own.
        least: The lowest number allowed. Bounds apply to each number in a list.
        above: A number that it must exceed.
        most: The highest number allowed.
        off: The value of the flag or key that leaves the learner or step out altogether.
        metavar: What the help calls its value.
        repeated_flag: A flag that is given once for each element of the list.
        kind: The type, if narrower than the field's. Like the next two, it is filled in from that.
        field: The field's name; empty for an option that only says which parts to use.
        default: The value that stands for "not given" as a flag or key.
    """

    help: str = ""
    key: str = ""
    least: float | None = None
    above: float | None = None
    most: float | None = None
    off: Any = dataclasses.field(default_factory=lambda: MISSING)
    metavar: str | None = None
    repeated_flag: str | None = None
    kind: Any = None
    field: str = ""
    default: Any = None


class Declared:
    """A frozen dataclass that a recipe can write down, and whose `Option`s are checked."""

    #: Where the class stands in `deeplinear`, such as "channels.Noise". Run files use this name.
    public_name: ClassVar[str]
    #: The flag that asks for the part, if no field's value does.
    switch: ClassVar[Option | None] = None

    def __post_init__(self) -> None:
        for option in options_of(type(self)):
            # A default needs no check, which spares a plain command the import of pydantic.
            default = getattr(type(self), option.field, MISSING)
            if option.field and (value := getattr(self, option.field)) is not default:
                from deeplinear.options.checking import checked

                name = option.field + f" ({option.key})" * (option.key != option.field)
                object.__setattr__(self, option.field, checked(option, value, name))

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        """The part that flags or keys ask for; `values` are by field name."""
        return cls(**values)


def options_of(declared: Any) -> tuple[Option, ...]:
    """The switch of a `Declared` class, and the options of its fields."""
    return _options_of(declared)


@functools.cache
def _options_of(declared: Any) -> tuple[Option, ...]:
    options = [declared.switch] if declared.switch else []
    for field in dataclasses.fields(declared):
        for option in getattr(field.type, "__metadata__", ()):
            default = field.default if option.off is MISSING else option.off
            options.append(
                replace(
                    option,
                    key=option.key or field.name,
                    kind=option.kind or field.type.__origin__,  # type: ignore[union-attr]
                    field=field.name,
                    default=None if default is MISSING else default,
                )
            )
    return tuple(options)


def required_fields(declared: Any) -> list[str]:
    """The fields that have no default."""
    return [
        field.name
        for field in dataclasses.fields(declared)
        if field.default is MISSING and field.default_factory is MISSING
    ]
