"""The flags that name blocks of columns, and hold items out."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from deeplinear.cli.flags.declaring import flag, listed
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError, invalid
from deeplinear.options.parts import block_pair

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.systematicity.held_out import HoldOut

_flag = partial(flag, panel="Systematicity")


@dataclass(frozen=True)
class SystematicityOptions:
    """Named blocks, the substructure to judge, and items that no learner is taught."""

    input_block: Annotated[
        list[str] | None,
        _flag(
            "--input-block",
            "NAME=COLS",
            "Name a block of inputs: A,B, FIRST:LAST, or ... for the rest.",
        ),
    ] = None
    output_block: Annotated[
        list[str] | None,
        _flag("--output-block", "NAME=COLS", "Name a block of features, in the same way."),
    ] = None
    substructure: Annotated[
        str | None,
        _flag(
            "--substructure", "IN:OUT", "The input and output blocks to judge for systematicity."
        ),
    ] = None
    hold_out: Annotated[
        list[str] | None, _flag("--hold-out", "ITEMS", "Items to test on, and never teach.")
    ] = None
    hold_out_random: Annotated[
        float | None,
        _flag("--hold-out-random", "N", "Hold out N items at random, or that share of them."),
    ] = None

    @property
    def given(self) -> bool:
        """Whether any of these flags was typed."""
        return self != SystematicityOptions()

    def named(self, data: "Dataset") -> "Dataset":
        """`data` with the flags' blocks. A slip in --substructure is caught before training."""
        from deeplinear.systematicity import verdicts, with_blocks

        inputs = _definitions("--input-block", self.input_block)
        outputs = _definitions("--output-block", self.output_block)
        data = with_blocks(data, inputs=inputs, outputs=outputs)
        if self.substructure is not None and data.known_by == "rows":
            read, produced = block_pair("--substructure", self.substructure)
            data.input_columns(read)
            data.output_columns(produced)
        elif self.substructure is not None:
            verdicts(data, **self.blocks())
        return data

    def steps(self, data: "Dataset", seed: int) -> "list[HoldOut]":
        """The channel step that holds items out, if any."""
        from deeplinear.systematicity import HoldOut

        if self.hold_out and self.hold_out_random is not None:
            raise InputError("Give --hold-out or --hold-out-random, not both.")
        if self.hold_out_random is not None:
            steps = [HoldOut.random(data, self.hold_out_random, seed)]
        elif self.hold_out:
            # An item's name may hold a comma.
            lists = ([text] if text in data.item_names else listed(text) for text in self.hold_out)
            steps = [HoldOut([name for names in lists for name in names])]
        else:
            return []
        if data.one_hot:
            note([
                "Each item has an input of its own, so nothing carries over to a held-out one. "
                "Describe the items by shared inputs (--inputs)."
            ])  # fmt: skip
        return steps

    def taught(self, data: "Dataset", seed: int) -> "Dataset":
        """`data` without the held-out items, for a single learner."""
        steps = self.steps(data, seed)
        return steps[0].taught(data) if steps else data

    def blocks(self) -> dict[str, Any]:
        """The substructure, as arguments for `verdicts` and `assess`."""
        if self.substructure is None:
            return {}
        inputs, outputs = block_pair("--substructure", self.substructure)
        return {"inputs": inputs or "all", "outputs": outputs or "all"}


def _definitions(option: str, texts: list[str] | None) -> dict[str, str]:
    blocks: dict[str, str] = {}
    for text in texts or ():
        name, sign, columns = text.partition("=")
        if not sign or not name.strip():
            raise invalid(option, "NAME=COLS, such as shape=round,square", text)
        if name.strip() in blocks:
            raise InputError(f"{option} names {name.strip()!r} twice. List its columns once.")
        blocks[name.strip()] = columns
    return blocks
