"""Similarities and distances as data."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import deeplinear as dl

CASES = Path(__file__).parents[2] / "cases"
NAMES = ["wug", "dax", "fep", "tiv", "zib"]
POINTS = np.random.default_rng(0).normal(size=(5, 7))
DISTANCES = pd.DataFrame(squareform(pdist(POINTS)), NAMES, NAMES)
LOWER = np.tri(5, k=-1, dtype=bool)
PAIRS = pd.DataFrame(
    [(one, other, DISTANCES.loc[one, other]) for one, other in itertools.combinations(NAMES, 2)],
    columns=["a", "b", "distance"],
)


def assert_distances(data):
    assert np.allclose(pdist(data.targets), pdist(POINTS))
    assert np.allclose(data.targets.mean(axis=0), 0)


@pytest.mark.parametrize(
    ("file", "flags", "expected"),
    [
        ("similarity.csv", "--matrix similarity", [0.3467, 0.3038, 0.1581, 0.1118]),
        ("rdm.csv", "--matrix distance", [1.5, 0.25]),
        ("struct_rdm.mat", "--matrix distance --variable rdms(1).RDM", [1.5, 0.25]),
    ],
)
def test_cases(cli, file, flags, expected):
    found = cli("modes", CASES / file, *flags.split(), "--json").json()["lambda"]
    assert found == pytest.approx(expected, abs=5e-5)
    assert (
        "--matrix similarity, --matrix distance or"
        in cli("modes", CASES / file, *flags.split()[2:]).err
    )


def test_inner_products_give_the_chain_of_the_features():
    products = pd.DataFrame(POINTS @ POINTS.T, NAMES, NAMES)
    chains = [
        dl.iterate(data, generations=3, epochs=150, rate=0.1, method="theory")
        for data in (dl.read_table(products, matrix="similarity"), dl.Dataset(targets=POINTS))
    ]
    assert np.allclose(chains[0].final_strengths, chains[1].final_strengths)
    assert np.allclose(*(chain[-1].outputs() @ chain[-1].outputs().T for chain in chains))


@pytest.mark.parametrize(
    "text",
    [
        DISTANCES.to_csv(),
        DISTANCES.iloc[:, ::-1].to_csv(),
        DISTANCES.to_csv(index=False),
        DISTANCES.to_csv(header=False),
        DISTANCES.set_axis([f"V{n}" for n in range(5)], axis=1).to_csv(),
        DISTANCES.where(LOWER).to_csv(),
        DISTANCES.where(LOWER.T, 0).to_csv(),
        DISTANCES.where(LOWER).iloc[1:, :-1].to_csv(),
        DISTANCES.where(LOWER.T).iloc[:-1, 1:].to_csv(),
        PAIRS.to_csv(index=False),
        DISTANCES.stack().to_csv(),
        pd.concat(
            PAIRS.assign(distance=PAIRS["distance"] + shift, rater=rater, task="rate")
            for rater, shift in ((1, -0.5), (2, 0.5))
        ).to_csv(index=False),
    ],
    ids=range(12),
)
def test_layouts(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    data = dl.read_table(tmp_path / "a.csv", matrix="distance")
    assert data.item_names == tuple(NAMES)
    assert_distances(data)


def test_without_names(tmp_path):
    np.savetxt(tmp_path / "square.txt", DISTANCES)
    np.save(tmp_path / "pdist.npy", pdist(POINTS)[None])
    PAIRS.replace(dict(zip(NAMES, range(5), strict=True))).to_csv(tmp_path / "a.csv", index=False)
    for name in ("square.txt", "pdist.npy", "a.csv"):
        data = dl.read_table(tmp_path / name, matrix="distance", item_names=NAMES)
        assert data.item_names == tuple(NAMES)
        assert_distances(data)


def test_a_dist_of_r(tmp_path):
    pytest.importorskip("rdata")

    def text(word):
        return [262153, len(word), word]

    def attribute(name, words):
        return [1026, 1, *text(name), 16, len(words), *itertools.chain(*map(text, words))]

    # R's serialisation as text: a header, then a vector of numbers with its attributes.
    lines = ["A", 2, 262657, 131840, 782, 10, *pdist(POINTS)]
    lines += [*attribute("Labels", NAMES), *attribute("class", ["dist"]), 254]
    (tmp_path / "a.rds").write_text("".join(f"{line}\n" for line in lines))
    data = dl.read_table(tmp_path / "a.rds", matrix="distance")
    assert data.item_names == tuple(NAMES)
    assert_distances(data)


def test_files_of_rsatoolbox(tmp_path):
    rsa = pytest.importorskip("rsatoolbox")
    names = {"group": ["x"] * 5, "conds": NAMES}
    both = np.array([2 * pdist(POINTS), pdist(POINTS)])
    rsa.rdm.RDMs(both, pattern_descriptors=names).save(str(tmp_path / "two.h5"))
    with pytest.raises(dl.InputError, match=r"rdm\(1\) \(5 × 5\), rdm\(2\)"):
        dl.read_table(tmp_path / "two.h5", matrix="distance")
    squares = rsa.rdm.RDMs(both[1:] ** 2, "squared euclidean", pattern_descriptors=names)
    squares.save(str(tmp_path / "squares.h5"))
    for source, variable in (
        (tmp_path / "two.h5", "rdm(2)"),
        (tmp_path / "squares.h5", None),
        (rsa.rdm.RDMs(both[1:], pattern_descriptors=names).to_df(), None),
    ):
        data = dl.read_table(source, matrix="distance", variable=variable)
        assert data.item_names == tuple(NAMES)
        assert_distances(data)


def test_what_is_dropped_or_assumed_is_said():
    # No three points have these distances: K's eigenvalues are 9/2, 0 and −5/6.
    data = dl.read_table(pd.DataFrame([[0, 1, 3], [1, 0, 1], [3, 1, 0]]), matrix="distance")
    assert data.info["matrix"]["dropped"] == pytest.approx((5 / 6) / (9 / 2 + 5 / 6))
    assert "16%" in data.notes[-1]
    uneven = pd.DataFrame([[np.nan, 0.2, 0], [0.4, np.nan, 0.5], [0, 0.5, np.nan]])
    data = dl.read_table(uneven, matrix="similarity")
    assert "differ by up to 0.2" in data.notes[0]
    assert "largest value, 0.5" in data.notes[1]


def test_weights_and_labels():
    more = pd.DataFrame({"n": [1, 1, 2, 2, 4], "kind": list("aabbb")}, NAMES)
    for table, join in ((DISTANCES.join(more), None), (PAIRS, more[::-1])):
        data = dl.read_table(table, matrix="distance", join=join, weight="n", categories="kind")
        assert (10 * data.weights).tolist() == more["n"].tolist()
        assert data.categories["kind"] == tuple("aabbb")
        assert not data.has_features


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (DISTANCES, {"matrix": "similarity"}, "`matrix='distance'`"),
        (9 - DISTANCES, {"matrix": "distance"}, "`matrix='similarity'`"),
        (DISTANCES.iloc[:, :4], {"matrix": "distance"}, "5 rows and 4 columns"),
        (DISTANCES.assign(n=1), {"matrix": "distance"}, "No row is called 'n'"),
        (DISTANCES.rename(columns={"dax": "daks"}), {"matrix": "distance"}, "nearest: 'daks'"),
        (PAIRS[1:], {"matrix": "distance"}, "1 of the 10 pairs, such as 'wug' with 'dax'"),
        (DISTANCES, {"matrix": "distance", "inputs": "wug"}, "`inputs` is for tables of features"),
        (DISTANCES, {"matrix": "rdm"}, "matrix must be one of"),
        (PAIRS, {}, "list of pairs of items.*`matrix="),
        (DISTANCES.where(LOWER).fillna({"zib": 0}), {}, "both sides.*`matrix='distance'`"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_table(table, **options)


def test_the_same_names_on_both_sides_are_features_only_if_asked():
    for table, options in ((DISTANCES, {}), (PAIRS, {"feature": "b", "value": "distance"})):
        with pytest.raises(dl.InputError, match="`matrix='distance'`"):
            dl.read_table(table, **options)
        assert dl.read_table(table, matrix="features", **options).notes == ()


@pytest.mark.parametrize(
    "command", ["modes", "learn", "develop", "iterate", "typicality wug,dax", "induce wug"]
)
def test_what_concerns_items_works_and_names_no_feature(cli, command):
    name, *rest = command.split()
    result = cli(
        name,
        CASES / "similarity.csv",
        *rest,
        "--matrix=similarity",
        "--out",
        "run.nc" if name in ("learn", "iterate") else "out",
    )
    assert result.code == 0
    assert "wug" in result.out
    assert "coordinate 1" not in result.out


@pytest.mark.parametrize(
    "command",
    [
        "induce --new-item flies",
        "develop --about wug",
        "develop --damage units",
        "modes --bootstrap 50",
    ],
)
def test_what_needs_features_says_so(cli, command):
    name, *rest = command.split()
    result = cli(name, CASES / "similarity.csv", *rest, "--matrix=similarity")
    assert "needs the items' features" in result.err
