"""`Result`: what every analysis returns."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from deeplinear.results import folder, page, text
from deeplinear.results.parts import Figure, Section, Table, reworded
from deeplinear.results.wording import to_plain

_NONE: Mapping[str, Any] = MappingProxyType({})
_NOTEBOOK_ROWS = 10


class Result:
    """An answer in a few sentences, with the tables, figures and notes behind it.

    The terminal, the JSON, the folder, the page and a notebook all show this one object. Make one
    with keywords, or subclass `LazyResult`.

    Attributes:
        title: The page's heading.
        answer: A few plain sentences. Each entry is printed as a paragraph.
        name: The data's name, after which a command names its folder.
        tables: By name.
        figures: By name, which is the stem of the figure's file.
        notes: Cautions, and `Detail`s about the choices that were made for the user.
        settings: The settings that were used, by their parameters' names.
        values: Further keys of the JSON. A function is called only if the JSON is asked for.
        files: Further files of the folder: for each name, a function that writes it at a path.
        sections: Interactive parts of the page.
        repeat: The command or the Python that makes the result again.
        json_table: If the JSON is a plain list of rows, the name of their table.

    Examples:
        >>> import deeplinear as dl
        >>> result = dl.Result("Legs", ["Dogs have 4 legs."], values={"legs": 4})
        >>> print(result)
        Dogs have 4 legs.
        >>> result.to_json()
        {'summary': 'Dogs have 4 legs.', 'legs': 4, 'notes': []}
    """

    # A subclass may hold these in forms of its own.
    notes: Any
    settings: Any

    def __init__(
        self,
        title: str,
        answer: Sequence[str],
        *,
        name: str = "",
        tables: Mapping[str, Table] = _NONE,
        figures: Mapping[str, Figure] = _NONE,
        notes: Sequence[str] = (),
        settings: Mapping[str, Any] = _NONE,
        values: Mapping[str, Any] = _NONE,
        files: Mapping[str, Callable[[Path], Any]] = _NONE,
        sections: Sequence[Section] = (),
        repeat: str = "",
        json_table: str | None = None,
    ) -> None:
        self.title, self.name = title, name
        self.answer = [answer] if isinstance(answer, str) else answer
        self.tables, self.figures, self.notes = tables, figures, notes
        self.settings, self.values, self.files = settings, values, files
        self.sections, self.repeat, self.json_table = sections, repeat, json_table

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.title}>"

    def _repr_html_(self) -> str:
        return page.render("notebook.html", result=self, most_rows=_NOTEBOOK_ROWS)

    def text(self, *, details: bool = False) -> str:
        """The answer, its leading table and its cautions; with `details`, every table and note."""
        notes = text.note_lines(self.notes, details=details)
        return "\n".join([*text.lines(self, details=details, beside=notes), *notes])

    def to_json(self) -> Any:
        """Plain values for strict JSON: `summary`, the `values`, the tables' rows and `notes`."""
        if self.json_table is not None:
            return to_plain(self.tables[self.json_table].frame)
        rows = {name: table.frame for name, table in self.tables.items() if table.in_json}
        notes = list(dict.fromkeys(self.notes))
        values = {key: one() if callable(one) else one for key, one in self.values.items()}
        return to_plain({"summary": " ".join(self.answer), **values, **rows, "notes": notes})

    def write(
        self, path: str | os.PathLike[str], *, figure_format: str = "png", force: bool = False
    ) -> list[Path]:
        """Write the page, tables and figures into a folder, or one of them as a file.

        Args:
            path: A folder. A name such as `fig.pdf` gets the first product of that type.
            figure_format: "png", "pdf" or "svg", for the figures in a folder.
            force: Delete earlier results in the folder, in place of moving them aside.

        Returns:
            The files that were written.
        """
        return folder.write(self, Path(path).expanduser(), figure_format, force=force)


class _Presented:
    """An attribute that a `LazyResult` takes from what it presents, unless it has its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "LazyResult | None", owner: type) -> Any:
        if result is None:
            # Else a dataclass would take this for its field's default.
            raise AttributeError(self._name)
        if "_presented" not in vars(result):
            vars(result)["_presented"] = result.present()
        return getattr(vars(result)["_presented"], self._name)


class LazyResult(Result):
    """A result that holds an analysis's own numbers, and is put into words when first shown."""

    title: Any = _Presented()
    answer: Any = _Presented()
    name: Any = _Presented()
    notes: Any = _Presented()
    tables: Any = _Presented()
    figures: Any = _Presented()
    values: Any = _Presented()
    files: Any = _Presented()
    settings: Any = _Presented()
    sections: Any = _Presented()
    repeat: str = ""
    json_table: str | None = None

    def present(self) -> Result:
        """The sentences, tables and figures."""
        raise NotImplementedError


def in_other_words(
    result: Result, reword: Callable[[str], str], notes: Sequence[str] = (), repeat: str = ""
) -> Result:
    """`result` with its sentences reworded, further `notes` first, and a way to `repeat` it."""

    def table(one: Table) -> Table:
        columns = {key: replace(c, meaning=reword(c.meaning)) for key, c in one.columns.items()}
        footnote = reword(one.footnote)
        return replace(one, source=lambda: one.frame, columns=columns, footnote=footnote)

    other = combined(result.title, result.name, [result], settings=result.settings)
    other.answer = [reword(sentences) for sentences in result.answer]
    other.tables = {name: table(one) for name, one in result.tables.items()}
    other.figures = {key: replace(f, caption=reword(f.caption)) for key, f in other.figures.items()}
    other.notes = [reworded(note, reword(note)) for note in (*notes, *result.notes)]
    other.repeat, other.json_table = repeat or result.repeat, result.json_table
    return other


def combined(title: str, name: str, parts: Iterable[Result], **own: Any) -> Result:
    """One result of several `parts`, in their order. `own` has its `settings` and `repeat`."""
    parts = list(parts)
    lists: dict[str, Any] = {
        kind: [entry for part in parts for entry in getattr(part, kind)]
        for kind in ("answer", "notes", "sections")
    }
    named: dict[str, Any] = {
        kind: {key: entry for part in parts for key, entry in getattr(part, kind).items()}
        for kind in ("tables", "figures", "values", "files")
    }
    return Result(title, name=name, **lists, **named, **own)


def part(*answer: str, **contents: Any) -> Result:
    """A piece for `combined`, whose sentences make one paragraph. Empty ones are left out."""
    paragraph = " ".join(filter(None, answer))
    return Result("", [paragraph] * bool(paragraph), **contents)
