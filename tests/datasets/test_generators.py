"""Trees, hierarchies and structural forms against their known spectra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear import datasets, semantics
from deeplinear.io.edges import read_edges
from deeplinear.theory import diffusion_similarities, level_eigenvalues


def products(data, features=1):
    return data.targets @ data.targets.T / features


def eigenvalues(data, features=1):
    return (data.item_count * data.spectrum.singular_values) ** 2 / features


def multiplicities(data):
    return [group.stop - group.start for group in data.spectrum.groups]


TREES = [
    (
        (2, 2, 2),
        [0.15] * 3,
        [0.117649, 0.2401, 0.49, 1],
        [2.440796, 1.499604, 1.0098, 0.51],
        [1, 1, 2, 4],
    ),
    (
        (3, 2, 4),
        [0.1, 0.2, 0.05],
        [0.186624, 0.2916, 0.81, 1],
        [7.582384, 3.103408, 2.2636, 0.19],
        [1, 2, 3, 18],
    ),
]


@pytest.mark.parametrize(("branching", "flip", "q", "kappa", "counts"), TREES)
def test_diffusion(branching, flip, q, kappa, counts):
    assert_allclose(diffusion_similarities(flip), q)
    assert_allclose(level_eigenvalues(branching, q), kappa)
    exact = datasets.diffusion(branching, flip)
    assert multiplicities(exact) == counts
    assert_allclose(eigenvalues(exact), np.repeat(kappa, counts))
    assert_allclose(np.unique(products(exact).round(9)), q)
    scaled = datasets.diffusion(branching, flip, features=50, exact=True)
    assert_allclose(eigenvalues(scaled, 50), eigenvalues(exact))

    sample = datasets.diffusion(branching, flip, features=200_000)
    values = np.linalg.eigvalsh(products(sample, 200_000))[::-1]
    means = [part.mean() for part in np.split(values, np.cumsum(counts)[:-1])]
    assert_allclose(means, kappa, rtol=0.008)
    assert set(np.unique(sample.targets)) == {-1, 1}


def test_binary_diffusion():
    kappa = np.repeat([2.610199, 0.374901, 0.25245, 0.1275], [1, 1, 2, 4])
    assert_allclose(eigenvalues(datasets.diffusion(binary=True)), kappa, rtol=1e-6)
    sample = datasets.diffusion(binary=True, features=50_000)
    assert_allclose(eigenvalues(sample, 50_000), kappa, rtol=0.03)


@pytest.mark.parametrize(("method", "within"), [("theory", 0.006), ("descent", 0.026)])
def test_coarse_levels_are_learned_first(aligned, method, within):
    table = semantics.learning_times(aligned(datasets.diffusion(), 70, method, rate=0.01))
    assert_allclose(table["half_time"], [24.72, 30.75, 36.68, 49.70], atol=within)


@pytest.mark.parametrize(("features", "share"), [(30, 0.322), (100, 0.902), (1000, 1.0)])
def test_the_order_of_levels_needs_many_features(features, share):
    spans = [np.kron(np.eye(2**k), np.full((8 // 2**k,) * 2, 2**k / 8)) for k in range(4)]
    levels = np.diff([np.zeros((8, 8)), *spans], axis=0)
    table = datasets.diffusion(features=1000 * features).targets
    samples = np.stack(np.split(table, 1000, axis=1))
    vectors = np.linalg.eigh(samples @ samples.transpose(0, 2, 1))[1][..., ::-1]
    assigned = np.einsum("sim,lij,sjm->sml", vectors, levels, vectors).argmax(axis=2)
    ordered = np.mean(np.all(assigned == [0, 1, 2, 2, 3, 3, 3, 3], axis=1))
    # Three standard errors of the difference between two sets of 1,000 samples.
    assert ordered == pytest.approx(share, abs=3 * np.sqrt(2 * share * (1 - share) / 1000))


def test_diffusion_on_an_uneven_tree():
    edges = [("life", "animal", 0.1), ("life", "moss"), ("animal", "cat", 0.2), ("animal", "dog")]
    exact = datasets.diffusion(edges=edges, flip=0.25)
    assert exact.item_names == ("moss", "cat", "dog")
    assert exact.categories == {"level 1": ("moss", "animal", "animal")}
    by_hand = [[1, 0.24, 0.2], [0.24, 1, 0.3], [0.2, 0.3, 1]]
    assert_allclose(products(exact), by_hand)
    sample = datasets.diffusion(edges=edges, flip=0.25, features=40_000)
    assert_allclose(products(sample, 40_000), by_hand, atol=0.02)


@pytest.mark.parametrize(
    ("q", "kappa", "times", "basic"),
    [
        ((0.1, 0.3, 0.6, 1), (2.6, 1.8, 1.0, 0.4), (28.34, 36.84, 55.35), 0),
        ((-0.05, -0.2, 0.6, 1), (1.0, 1.4, 2.0, 0.4), (31.71, 27.03, 55.35), 1),
        ((0.05, 0, -0.4, 1), (0.8, 0.4, 0.6, 1.4), (55.35, 46.24, 31.71), 2),
        ((0.3, 0.1, 0.7, 1), (3.1, 0.7, 1.5, 0.3), (43.18, 30.74, 62.87), 1),
        ((-0.2, -0.05, 0.5, 1), (0.6, 2.2, 1.6, 0.5), (25.90, 29.87, 50.14), 0),
    ],
)
def test_which_level_is_basic(aligned, q, kappa, times, basic):
    assert_allclose(level_eigenvalues((2, 2, 2), q), kappa)
    data = datasets.hierarchy(q)
    exact, stepped = (
        semantics.levels(aligned(data, 80, m, rate=0.02)) for m in ("theory", "descent")
    )
    assert_allclose(exact["strength"], np.sqrt(kappa[1:]) / 8)
    assert exact["distinctions"].tolist() == [1, 2, 4]
    assert np.flatnonzero(exact["basic"]).tolist() == [basic]
    assert_allclose(exact["half_time"], times, atol=0.006)
    assert_allclose(stepped["half_time"], exact["half_time"], atol=0.04)


FORMS = {
    "clusters": [3.2381, 3.0588, 2.7692, *[0.8] * 6],
    "tree": [2.3941, 2.0372, 1.5758, 1.5758, *[0.8] * 4],
    "ring": [4, 1.1965, 1.1965, 0.4444, 0.4444, 0.2729, 0.2729, 0.2353],
    "chain": [4, 2.4861, 1.1965, 0.6736, 0.4444, 0.3316, 0.2729, 0.2440],
    "grid": [4, 0.8, 0.4444, 0.3077, 0.3077, 0.1905],
    "cross_cutting": [2.0986, 0.7640, 0.6707, 0.6118, 0.6118, *[0.4444] * 3],
}


@pytest.mark.parametrize("name", FORMS)
def test_structural_forms(name):
    assert_allclose(eigenvalues(dl.read_data(name)), FORMS[name], atol=6e-5)
    sample = datasets.GENERATORS[name](features=200_000)
    sampled = np.linalg.eigvalsh(products(sample, 200_000))[::-1]
    assert_allclose(sampled, FORMS[name], rtol=0.008)


def test_the_forms_vectors():
    def holds(data, vector, kappa):
        vector = np.asarray(vector, dtype=float)
        along = vector @ products(data) @ vector / (vector @ vector)
        assert_allclose(products(data) @ vector, along * vector, atol=1e-14)
        assert along == pytest.approx(kappa, abs=6e-5)

    places = np.arange(8)
    for k in range(8):
        holds(
            datasets.ring(),
            np.cos(np.pi * k * places / 4 + 0.3),
            1 / (2.25 - 2 * np.cos(np.pi * k / 4)),
        )
        holds(datasets.chain(), np.cos(np.pi * k * (places + 0.5) / 8), FORMS["chain"][k])
    holds(datasets.grid(), np.kron([1, -1], [1, 0, -1]), 0.3077)
    holds(datasets.clusters(), [0] * 4 + [1] * 3 + [0] * 2, 3.0588)
    holds(datasets.tree(), [1, 1, -1, -1, 0, 0, 0, 0], 1.5758)
    holds(datasets.cross_cutting(), [1, -1] * 4, 0.7640)
    holds(datasets.cross_cutting(), [1] * 4 + [-1] * 4, 0.6707)
    assert_allclose(
        products(datasets.tree())[0, [7, 2, 1, 0]], [0.04462, 0.15997, 0.54785, 1.34785], atol=6e-6
    )


def test_ordering():
    spectrum = datasets.ordering().spectrum
    assert_allclose(
        6 * spectrum.singular_values, [4.1481, 1.41, 0.8802, 0.668, 0.5647, 0.515], atol=6e-5
    )
    rising = np.sin(np.pi * np.arange(1, 7) / 13)
    assert_allclose(spectrum.input_vectors[:, 0], rising / np.linalg.norm(rising))
    complete = datasets.graph([(i, j) for i in range(6) for j in range(i)])
    assert_allclose(eigenvalues(complete), [4, *[0.16] * 5])


@pytest.mark.parametrize(
    ("text", "weight"),
    [
        ("cat,hub\ndog,hub\n", 1),
        ("Source;Target\ncat;hub\ndog;hub\n", 1),
        ("a,b,weight\ncat,hub,2\ndog,hub,2\n", 2),
        ("cat\thub\t2\ndog\thub\t2\n", 2),
        ("from,to,length\ncat,hub,0.5\ndog,hub,0.5\n", 2),
    ],
)
def test_a_graph_from_a_file(tmp_path, text, weight):
    (path := tmp_path / "links.csv").write_text(text)
    data = datasets.graph(read_edges(path), latent="hub")
    assert data.item_names == ("cat", "dog")
    assert_allclose(products(data), products(datasets.clusters(2, weight=weight)))
    assert_allclose(dl.read_data(f"graph:edges={path},latent=hub").targets, data.targets)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1,2\nc,d,1,2\n", "two columns"),
        ("a,b,1\nb,,1\n", "lacks a node"),
        ("a,b,1\nb,c,-1\n", "line 2"),
    ],
)
def test_a_bad_file_of_edges(tmp_path, text, message):
    (path := tmp_path / "links.csv").write_text(text)
    with pytest.raises(dl.InputError, match=message):
        read_edges(path)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("a", "c"), ("b", "c")], "two parents"),
        ([("a", "b"), ("c", "d")], "one root"),
        ([("a", "b"), ("c", "d"), ("d", "c")], "cycle"),
        ([("a", "a")], "itself"),
        ([("a", "b", 2)], "from 0 to 1"),
        ([], "edges"),
    ],
)
def test_edges_that_are_no_tree(edges, message):
    with pytest.raises(dl.InputError, match=message):
        datasets.diffusion(edges=edges)


@pytest.mark.parametrize(
    ("source", "items"),
    [
        ("toy", 4),
        ("diffusion:branching=3", 3),
        ("diffusion:branching=3,2,flip=0.1,0.2,features=40,binary=true,seed=2", 6),
        ("hierarchy:similarities=0.2,0.5,1,branching=3,features=30", 9),
        ("planted:items=30,features=40,categories=2,standardize=true", 30),
        ("clusters:sizes=5", 5),
        ("cross-cutting:branching=2,3", 6),
        ("grid:rows=1,columns=4", 4),
    ],
)
def test_generators_are_data(cli, source, items):
    assert cli("modes", source, "--json").json()["items"] == items


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("diffusion:flip=0.1,0.2", "3 levels"),
        ("diffusion:flip=often", "flip"),
        ("diffusion:branching=0", "branching"),
        ("diffusion:branching=1000,1000,1000", "memory"),
        ("diffusion:features=1e15", "memory"),
        ("diffusion:names=a,b", "names"),
        ("diffusion:exact=maybe", "true or false"),
        ("hierarchy:similarities=0.1,0.9,0.5", "No features have"),
        ("hierarchy:similarities=1", "two or more"),
        ("hierarchy:branching=2,2", "3 numbers"),
        ("planted:size=500", "do not fit"),
        ("planted:coherence=1000", "at most"),
        ("planted:p=0.5,coherence=2", "not both"),
        ("planted:q=0", "above 0"),
        ("ring:items=2", "at least 3"),
        ("chain:sigma=1e300", "sigma"),
        ("ring:items=1e400", "items"),
        ("graph", "edges"),
    ],
)
def test_bad_parameters(cli, source, message):
    result = cli("modes", source)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize("heading", ["length", "Weight"])
def test_a_branchs_length_is_no_chance_of_a_flip(tmp_path, heading):
    (path := tmp_path / "tree.csv").write_text(f"parent,child,{heading}\nr,a,1\nr,b,1\n")
    with pytest.raises(dl.InputError, match="chance of a flip"):
        datasets.diffusion(edges=read_edges(path))
    path.write_text("parent,child,flip\nr,a,0.25\nr,b,0.25\n")
    assert products(datasets.diffusion(edges=read_edges(path)))[0, 1] == pytest.approx(0.25)


def test_a_header_read_as_an_edge_gets_a_note(tmp_path):
    (path := tmp_path / "links.csv").write_text("animal,neighbour\ncat,dog\ndog,wolf\n")
    assert "header" in datasets.graph(read_edges(path)).notes[0]
    assert not datasets.graph(read_edges(path, header=True)).notes


def test_the_formulas_refuse_impossible_values():
    with pytest.raises(dl.InputError, match="from 0 to 1"):
        dl.theory.diffusion_similarities([0.1, 2])
    with pytest.raises(dl.InputError, match="within the table"):
        dl.theory.block_coherence(0.5, 0.1, (1000, 1600), (40, 40))
