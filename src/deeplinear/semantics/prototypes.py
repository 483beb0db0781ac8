"""Typicality and prototypes, by mode and for a category that the user names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Named, as_list, first_few, folded, match_names, places, ranked
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError, invalid, unknown_name, whole_number
from deeplinear.measures.ages import require_run


@dataclass(frozen=True, eq=False)
class Typicality:
    """A named category. With c the unit contrast of its members against the others:

    Attributes:
        name: The category's label, or its members.
        items: Columns `typicality` (ȲᵀYc/‖Yc‖², where Ȳ is Y less each feature's mean) and
            `member`, by item, from the most typical down.
        prototype: Yc/‖Yc‖, by feature, from the most characteristic down.
        strength: ‖Yc‖/P, which is λ if the contrast is a mode.
        alignment: The share of c in each mode or tied group. If none holds most of it, the
            category has no single learning time.
    """

    name: str
    items: pd.DataFrame = field(repr=False)
    prototype: pd.Series = field(repr=False)
    strength: float
    alignment: pd.Series = field(repr=False)

    @property
    def members(self) -> pd.Series:
        """The members' typicalities, from the most typical down."""
        return self.items["typicality"][self.items["member"]]


@dataclass(frozen=True, eq=False)
class ModeTypicality:
    """One mode, or the tied group that it belongs to.

    A tied group has no direction. Its `items` and `prototype` are then the lengths of each item
    and feature within the group, and its three matrices hold all that is defined.

    Attributes:
        mode: Its number, or the group's, such as "3–4".
        tied: Whether it is a group.
        strength: λ.
        gap: The distance to the nearest other λ, as a share of this one. The smaller it is, the
            less a change to the table is needed to turn the vectors.
        items: V_iα, by item, from the most typical down.
        prototype: U_mα, by feature, from the most characteristic down.
    """

    mode: str
    tied: bool
    strength: float
    gap: float
    items: pd.Series = field(repr=False)
    prototype: pd.Series = field(repr=False)
    _item_vectors: pd.DataFrame = field(repr=False)
    _feature_vectors: pd.DataFrame = field(repr=False)

    def item_projector(self) -> pd.DataFrame:
        """Σ V_αV_αᵀ, items × items."""
        return self._item_vectors @ self._item_vectors.T

    def feature_projector(self) -> pd.DataFrame:
        """Σ U_αU_αᵀ, features × features."""
        return self._feature_vectors @ self._feature_vectors.T

    def pattern(self) -> pd.DataFrame:
        """Σ V_αU_αᵀ, items × features: what each unit of strength adds to the outputs."""
        return self._item_vectors @ self._feature_vectors.T


def typicality(
    source: Dataset | Run,
    category: Named,
    *,
    against: Named | None = None,
    epoch: int | None = None,
) -> Typicality:
    """How typical each item is of a category, and the category's prototype.

    No sign or basis has to be chosen, so ties do not matter.

    Args:
        source: A table, or a run, whose outputs then stand for the table.
        category: One of the data's category labels ("bird", or "kind=bird" to name the level);
            a feature ("a_bird"), for the items that have it above 0; or a list of items and these.
        against: The contrast set, given in the same way; all other items by default.
        epoch: The age of the run; its last by default.

    Returns:
        The items' typicalities ȲᵀYc/‖Yc‖² and the prototype Yc/‖Yc‖, for the unit contrast c.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things_labelled.csv", categories="kingdom,kind")
        >>> dl.semantics.typicality(data, "bird").members.index[-1]
        'penguin'
    """
    data, table = known_table(source, epoch, "Typicality")
    contrast = contrast_of(data, category, against)
    direction = contrast @ table
    if (size := float(np.linalg.norm(direction))) <= 1e-12 * np.linalg.norm(table):
        raise NotApplicableError(
            "The category's members have the same mean features as the contrast set, so it has no "
            "prototype. Choose other members, another contrast or a later epoch."
        )
    scores = typicality_scores(table, contrast)
    items = pd.DataFrame(
        {"typicality": scores, "member": contrast > 0}, pd.Index(data.item_names, name="item")
    )
    labels = pd.Index(map(data.spectrum.label, data.spectrum.groups), name="mode")
    return Typicality(
        category if isinstance(category, str) else ", ".join(sorted(items.index[contrast > 0])),
        items.iloc[ranked(scores, data.item_names)],
        _prototype(direction / size, data),
        size / len(table),
        pd.Series(alignments(data, contrast[None])[0], labels, name="alignment"),
    )


def mode_typicality(
    source: Dataset | Run,
    mode: int,
    *,
    members: Named | None = None,
    epoch: int | None = None,
) -> ModeTypicality:
    """How typical each item is on one mode's distinction, and that mode's prototype.

    For one-hot items each gives the other: V_α = YᵀU_α/s_α and U_α = YV_α/s_α.

    Args:
        source: A table, or a run, whose outputs then stand for Y in those two formulas.
        mode: The mode's number, from 1.
        members: Items or category labels whose typicalities shall sum above 0. By default the
            sign makes the largest feature positive, and of equal ones the first by name.
        epoch: The age of the run; its last by default.

    Returns:
        The items' and the features' places along the mode, or within its tied group.

    Examples:
        >>> import deeplinear as dl
        >>> along = dl.semantics.mode_typicality(dl.datasets.toy(), 2, members="animal")
        >>> along.items.round(2).to_dict()
        {'canary': 0.5, 'salmon': 0.5, 'oak': -0.5, 'rose': -0.5}
    """
    data, table = known_table(source, epoch, "Typicality")
    spectrum = data.spectrum
    if whole_number("mode", mode) > len(spectrum):
        raise invalid("mode", f"from 1 to {len(spectrum)}", mode)
    group = next(group for group in spectrum.groups if mode <= group.stop)
    items, features = item_vectors(data, group), spectrum.output_vectors[:, group]
    strength = float(spectrum.singular_values[group.start])
    if isinstance(source, Run):
        heard = data.with_targets(table)
        # Through Σyx, so that a finished run gives the table's own vectors for any item weights.
        inputs = heard.cross_covariance.T @ features
        learned = float(np.linalg.norm(inputs) / np.sqrt(inputs.shape[1]))
        if learned <= 1e-14 * strength:
            raise NotApplicableError(f"The outputs hold nothing of mode {mode}. Try a later epoch.")
        items = _orthonormal(data.project(inputs))
        features = _orthonormal(heard.cross_covariance @ spectrum.input_vectors[:, group])
    if members is not None and items[members_of(data, members), 0].sum() < -1e-9:
        items, features = -items, -features
    tied = items.shape[1] > 1
    scores, prototype = (np.linalg.norm(v, axis=1) if tied else v[:, 0] for v in (items, features))
    others = np.delete(spectrum.singular_values, group)
    return ModeTypicality(
        spectrum.label(group),
        tied,
        learned if isinstance(source, Run) else strength,
        float(np.abs(others / strength - 1).min(initial=1.0)),
        _by_size(scores, data.item_names, "item", "typicality"),
        _prototype(prototype, data),
        pd.DataFrame(items, data.item_names),
        pd.DataFrame(features, data.output_names),
    )


def known_table(source: Dataset | Run, epoch: int | None, what: str) -> tuple[Dataset, Floats]:
    """The data and its targets; for a run, the first generation's data and the outputs."""
    if isinstance(source, Dataset):
        source.require_rows(what)
        if epoch is not None:
            raise InputError("A table has no epochs. Pass a run, such as deeplinear.learn(data).")
        return source, source.targets
    return require_run(source, what).data.origin, source.outputs(epoch)


def members_of(data: Dataset, category: Named) -> Ints:
    """The rows that labels, items or features stand for. In a list, an item's name comes first."""
    if not isinstance(category, str):
        parts = [
            places(data.item_names, name, "item")
            if name in data.item_names
            else members_of(data, name)
            for name in map(str, as_list(category))
        ]
        if not parts:
            raise invalid("A category", "a label, or at least one item", category)
        return np.unique(np.concatenate(parts))
    known = [(level, label) for level, labels in data.categories.items() for label in set(labels)]
    for text in (str, lambda name: name.strip().casefold()):
        found = {
            f"{level}={label}": np.flatnonzero(np.array(data.categories[level]) == label)
            for level, label in sorted(known)
            if label and text(category) in (text(label), text(f"{level}={label}"))
        }
        if len({rows.tobytes() for rows in found.values()}) > 1:
            raise InputError(f"{category!r} is ambiguous. Write {' or '.join(found)}.")
        if found:
            return found.popitem()[1]
        if any(text(category) == text(name) for name in data.item_names):
            return places(data.item_names, category, "item")
    features = data.output_names if data.has_features else ()
    if (feature := match_names([category], features).places[0]) < 0:
        raise _unknown_category(data, category, features)
    if not len(rows := np.flatnonzero(data.targets[:, feature] > 0)):
        raise InputError(f"No item has the feature {category!r}, so it makes no category.")
    return rows


def _unknown_category(data: Dataset, category: str, features: Sequence[str]) -> InputError:
    labels = sorted({label for level in data.categories.values() for label in level if label})
    said = [str(unknown_name("category or item", category, [*labels, *data.item_names]))]
    word = re.compile(rf"(?<![^\W_]){re.escape(folded(category))}s?(?![^\W_])")
    if alike := sorted((name for name in features if word.search(folded(name))), key=len):
        said.append(f"A feature stands for the items that have it, such as {first_few(alike, 3)}.")
    if not labels:
        said.append("The table has no labels; list the members, or name a column as `categories`.")
    return InputError(" ".join(said))


def contrast_of(data: Dataset, category: Named, against: Named | None) -> Floats:
    """The unit contrast of a named category with the set `against`, or with all other items."""
    members = members_of(data, category)
    others = None if against is None else members_of(data, against)
    return unit_contrast(len(data.item_names), members, others)


def typicality_scores(table: Floats, contrast: Floats) -> Floats:
    """ȲᵀYc/‖Yc‖² for each item; missing if the contrast has no features."""
    direction = contrast @ table
    return np.asarray((table - table.mean(axis=0)) @ direction / (direction @ direction or np.nan))


def unit_contrast(count: int, members: Ints, others: Ints | None = None) -> Floats:
    """1_S/|S| − 1_T/|T| at unit length, where T is `others` less the members, or all the rest."""
    others = np.setdiff1d(np.arange(count) if others is None else others, members)
    if not len(others):
        raise InputError(
            "The category leaves no item to contrast it with. Name fewer members or another "
            "contrast, or give `mode=1`, which ranks the items of a one-category table."
        )
    contrast = np.zeros(count)
    contrast[members], contrast[others] = 1 / len(members), -1 / len(others)
    return contrast / np.linalg.norm(contrast)


def item_vectors(data: Dataset, modes: slice) -> Floats:
    """An orthonormal basis over the items for a group of modes: V itself if they are one-hot."""
    loadings = data.project(data.spectrum.input_vectors[:, modes])
    return loadings if data.one_hot else _orthonormal(loadings)


def alignments(data: Dataset, contrasts: Floats) -> Floats:
    """Σ_G (V_α·c)² for each row c of `contrasts` and each group G."""
    parts = (contrasts @ item_vectors(data, group) for group in data.spectrum.groups)
    return np.array([np.sum(part**2, axis=1) for part in parts]).T


def nearest_modes(data: Dataset, shares: Floats) -> dict[str, Any]:
    """For each row of `alignments`, the `mode` or tied group that holds most, and how much."""
    labels = list(map(data.spectrum.label, data.spectrum.groups))
    nearest = [labels[best] for best in shares.round(9).argmax(axis=1)]
    return {"mode": nearest, "alignment": shares.max(axis=1)}


def _orthonormal(columns: Floats) -> Floats:
    left, _, right = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(left @ right)


def _prototype(weights: Floats, data: Dataset) -> pd.Series:
    """The features' weights; none for similarities, whose coordinates mean nothing."""
    series = _by_size(weights, data.output_names, "feature", "prototype")
    return series if data.has_features else series.iloc[:0]


def _by_size(values: Floats, names: Sequence[str], kind: str, name: str) -> pd.Series:
    return pd.Series(values, pd.Index(names, name=kind), name=name).iloc[ranked(values, names)]
