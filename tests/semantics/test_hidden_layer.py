"""Hidden representations, splits, induction and representational similarity."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

import deeplinear as dl
from deeplinear import datasets, semantics


def test_hidden_similarity(toy, aligned):
    exact, stepped = aligned(toy, method="theory"), aligned(toy)
    young = semantics.similarity(exact, epoch=10_000)
    assert_allclose(young["canary"], [0.7469, 0.7323, 0.5232, 0.5232], atol=6e-5)
    assert_allclose(semantics.similarity(stepped, epoch=10_000), young, atol=2e-4)
    random = dl.learn(toy, dl.Network(hidden=16, init_scale=0.001), epochs=9000, rate=0.01)
    for run in (exact, stepped, random):
        row = semantics.similarity(run)["canary"]
        assert_allclose(row, [1.59445, 0.59445, 0.22843, 0.22843], atol=2e-5)


@pytest.mark.parametrize("depth", [2, 3])
def test_representations_are_the_runs_own(living, depth):
    run = dl.learn(living, dl.Network(depth))
    table = semantics.representations(run, items=["Oak", "bat"], epochs=[100, 3], layer=depth - 1)
    assert table["item"].values.tolist() == ["oak", "bat"]
    rows = [living.item_index(name) for name in ("oak", "bat")]
    assert_allclose(table.sel(epoch=100), run.hidden(100, depth - 1)[rows], atol=1e-12)


def test_unbalanced_weights_are_another_trajectory(toy):
    modes = toy.spectrum
    weights = [0.03 * modes.input_vectors.T, 0.01 / 3 * modes.output_vectors]
    run = dl.learn(toy, epochs=10_000, rate=0.001, initial_weights=weights)
    assert semantics.learning_times(run)["half_time"][0] == pytest.approx(6.93, abs=0.005)


def test_stress_mds_shows_the_splits_that_pca_hides(aligned):
    run = aligned(datasets.diffusion(), 100, "theory", rate=0.01)
    hidden = semantics.representations(run).values

    def siblings(points):
        return np.linalg.norm(points[-8::2] - points[-7::2], axis=1)

    pooled = hidden.reshape(-1, 8) - hidden.mean(axis=(0, 1))
    assert_allclose(siblings(pooled), 1.19, atol=0.006)
    assert siblings(pooled @ np.linalg.svd(pooled)[2][:2].T).max() < 1e-9
    paths = semantics.trajectories(run)
    plane = paths.values.reshape(-1, 2)
    # The values depend a little on which epochs are pooled.
    assert_allclose(np.sort(siblings(plane)), [0.227, 0.583, 0.592, 0.595], atol=0.04)
    stress = np.linalg.norm(pdist(plane) - pdist(pooled)) / np.linalg.norm(pdist(pooled))
    assert paths.attrs["stress"] == pytest.approx(stress)


def test_a_flat_layer_is_embedded_faithfully_beyond_the_landmarks():
    table = np.random.default_rng(0).normal(size=(60, 2))
    run = dl.learn(dl.Dataset(targets=table))
    plane = semantics.trajectories(run).values.reshape(-1, 2)
    assert len(plane) > 1500
    true = pdist(semantics.representations(run).values.reshape(-1, 2))
    assert np.linalg.norm(pdist(plane) - true) < 0.01 * np.linalg.norm(true)


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_splits_follow_the_tree(aligned, method):
    run = aligned(datasets.diffusion((3, 2), 0.1), 80, method, rate=0.01)
    table = semantics.splits(run)
    assert table["groups"].tolist() == [
        [["A.1", "A.2"], ["B.1", "B.2"], ["C.1", "C.2"]],
        *([[f"{node}.1"], [f"{node}.2"]] for node in "ABC"),
    ]
    assert_allclose(
        table["time"][1:], semantics.learning_times(run)["half_time"].iloc[-1], atol=0.01
    )
    held = semantics.splits(semantics.representations(run))
    assert held["groups"].tolist() == table["groups"].tolist()
    assert_allclose(held["time"], table["time"], rtol=0.02)


def test_what_has_not_split_stays_together(toy, aligned):
    young = aligned(toy, 15, "theory")
    assert semantics.splits(young)["groups"].tolist() == [[["canary", "salmon"], ["oak", "rose"]]]
    assert np.isnan(semantics.split_epochs(young).loc["oak", "rose"])
    twins = dl.learn(dl.Dataset(targets=[[1, 0], [1, 0], [1, 1]], item_names="abc"))
    assert semantics.splits(twins)["groups"].tolist() == [[["a", "b"], ["c"]]]


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_projection_narrows_with_age(toy, aligned, method):
    run = aligned(toy, method=method)
    table = semantics.project_feature(run, "canary", epochs=[0, 8000, 14_000, 60_000])
    wanted = [[0, 0], [0.987, 0.880], [0.911, 0.240], [0.3728, 0.1433]]
    assert_allclose(table[["salmon", "oak"]], wanted, atol=6e-4)
    flier = semantics.project_item(run, "fly", epochs=[8000, 60_000])
    wanted = [0.5116, 0.6465, -0.1349, 1, -0.3535, -0.0675, -0.0675]
    assert_allclose(flier.loc[60_000], wanted, atol=6e-5)
    assert flier.loc[8000, "grow"] == pytest.approx(3.36, abs=0.005)
    both = semantics.project_item(run, {"fly": 1, "swim": 0}).iloc[-1]
    assert_allclose(both, [0.791288, 1, -0.208712, 1, 0, -0.104356, -0.104356], atol=1e-5)


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("method", ["theory", "descent"])
def test_projection_is_descent_on_the_new_weights(toy, method, depth):
    run = dl.learn(toy, dl.Network(depth), method=method)
    epoch = run.schedule.epochs // 2
    layers = run.weights(epoch)
    hidden, features = np.linalg.multi_dot([np.eye(len(layers[-2])), *layers[-2::-1]]).T, layers[-1]
    features = features @ layers[1] if depth == 3 else features
    for codes, found in (
        (hidden, semantics.project_feature(run, "canary", epochs=epoch)),
        (features, semantics.project_item(run, "grow", epochs=epoch)),
    ):
        weights = np.zeros(codes.shape[1])
        for _ in range(400):
            weights += 0.2 * (1 - codes[0] @ weights) * codes[0]
        assert_allclose(found.loc[epoch], codes @ weights, atol=1e-13)


def test_training_the_unstated_features_gives_another_answer(toy, aligned):
    features = aligned(toy, method="theory").weights()[1]
    answer = features @ np.linalg.lstsq(features, np.eye(7)[3])[0]
    assert answer[3] == pytest.approx(0.619, abs=5e-4)


def test_a_shallow_network_projects_to_no_other_item(toy):
    table = semantics.project_feature(dl.learn(toy, dl.Network(1)), "oak")
    assert_allclose(table, np.tile([0, 0, 1, 0], (len(table), 1)))


def test_nothing_follows_from_an_item_with_no_features():
    run = dl.learn(dl.Dataset(targets=[[1, 0], [0, 0], [1, 1]], item_names="abc"))
    with pytest.raises(dl.NotApplicableError, match="does not represent 'b'"):
        semantics.project_feature(run, "b")


def test_the_least_norm(toy, aligned):
    found = semantics.compare_behaviour(aligned(toy, method="theory"))
    assert_allclose(found[["squared_norm", "least_squared_norm"]], 12.7556, atol=6e-5)
    fits = {
        "type": "eq",
        "fun": lambda w: (w[16:].reshape(7, 4) @ w[:16].reshape(4, 4) - toy.targets.T).ravel(),
    }
    start = np.concatenate([np.eye(4).ravel(), toy.targets.T.ravel()])
    assert minimize(lambda w: w @ w, start, constraints=fits, tol=1e-10).fun == pytest.approx(
        12.7556, abs=1e-4
    )


# The expected values are medians of another 20 seeds, so they carry sampling error.
@pytest.mark.parametrize(
    ("scale", "norm", "activity", "hidden", "law"),
    [
        (0.001, 12.7556, 1.46, 5e-6, 5e-6),
        (0.1, 13.19, 1.47, 0.049, 0.046),
        (1, 143, 1.44, 0.84, 68),
    ],
)
def test_only_small_starts_agree(toy, scale, norm, activity, hidden, law):
    network = dl.Network(hidden=16, init_scale=scale)
    runs = [dl.learn(toy, network, epochs=9000, rate=0.01, seed=s, records=1) for s in range(20)]
    assert max(np.abs(run.outputs() - toy.targets).max() for run in runs) < 2e-10
    pairs = semantics.compare_seeds(runs).median()
    own = [semantics.compare_behaviour(run) for run in runs]
    assert np.median([o["squared_norm"] for o in own]) - 12.7556 == pytest.approx(
        norm - 12.7556, rel=0.2, abs=1e-4
    )
    assert pairs["activity"] == pytest.approx(activity, abs=0.08)
    assert pairs["hidden_similarity"] == pytest.approx(hidden, rel=0.25)
    assert np.median([o["square_law"] for o in own]) == pytest.approx(law, rel=0.3)


def test_one_run_is_compared_with_other_seeds(toy):
    table = semantics.compare_seeds(dl.learn(toy), seeds=3)
    assert table[["first", "second"]].values.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert table["activity"].min() > 1
    assert table["hidden_similarity"].max() < 0.01


def test_balance_matters_and_size_does_not(toy):
    rng = np.random.default_rng(0)
    left, values, right = np.linalg.svd(rng.normal(size=(7, 4)), full_matrices=False)
    roots = np.sqrt(values * 61.7 / (2 * values.sum()))
    run = dl.learn(
        toy,
        initial_weights=[roots[:, None] * right, left * roots],
        epochs=9000,
        rate=0.01,
        method="flow",
    )
    assert semantics.compare_behaviour(run, epoch=0)["squared_norm"] == pytest.approx(61.7)
    assert semantics.compare_behaviour(run)["squared_norm"] == pytest.approx(12.7556, abs=1e-4)

    first, second = run.weights()
    silent = [np.vstack([first, np.zeros(4)]), np.column_stack([second, np.ones(7)])]
    found = semantics.compare_behaviour(dl.learn(toy, initial_weights=silent, epochs=1), epoch=0)
    assert found["squared_norm"] == pytest.approx(19.7556, abs=1e-4)
    assert found["square_law"] < 1e-5 < 0.5 < found["imbalance"]


def test_the_square_law_and_its_conditions(toy):
    white = dl.learn(dl.Dataset(2 * np.eye(4), toy.targets))
    hidden, output = (
        semantics.similarity(white, of, epoch=30).values for of in ("hidden", "output")
    )
    assert_allclose(hidden @ hidden / 4, output, atol=1e-12)
    assert semantics.compare_behaviour(white, epoch=30)["square_law"] < 1e-12
    weighted = dl.learn(dl.Dataset(targets=toy.targets, weights=[1, 2, 3, 4]))
    assert np.isnan(semantics.compare_behaviour(weighted)["square_law"])


@pytest.mark.parametrize("metric", ["euclidean", "squared euclidean", "cosine", "correlation"])
def test_dissimilarities(living, metric):
    run = dl.learn(living, method="descent")
    found = semantics.dissimilarities(run, epochs=200, metric=metric)
    wanted = squareform(pdist(run.hidden(200), metric.replace("squared ", "sq")))
    assert_allclose(found[0], wanted, atol=1e-8)


def test_rsatoolbox_reads_the_export(toy, tmp_path):
    rdm = pytest.importorskip("rsatoolbox.rdm")
    names = ["canary", "zalm é", "橡树", "rose"]
    run = dl.learn(dl.Dataset(targets=toy.targets, item_names=names))
    found = semantics.dissimilarities(run, epochs=[100, 200])
    loaded = rdm.load_rdm(str(semantics.save_dissimilarities(found, tmp_path / "hidden.h5")))
    assert_allclose(loaded.get_matrices(), found)
    assert list(loaded.pattern_descriptors["item"]) == names
    assert loaded.dissimilarity_measure == "euclidean"
    assert_allclose(loaded.subset("epoch", 200).get_vectors()[0], pdist(run.hidden(200)))
    assert loaded.subset_pattern("item", names[1:]).n_cond == 3
    assert_allclose(np.diag(rdm.compare(rdm.RDMs(found.values), loaded)), 1)
    with pytest.raises(dl.InputError, match="h5"):
        semantics.save_dissimilarities(found, tmp_path / "hidden.csv")


def test_rounding_splits_nothing(toy):
    # One hidden unit ends with the uniform mode, which is the same for every item.
    assert semantics.splits(dl.learn(toy, dl.Network(hidden=1))).empty
    table = np.random.default_rng(0).random((5, 7))
    twins = dl.learn(dl.Dataset(targets=table[[0, 1, 2, 3, 4, 2]]))
    assert semantics.split_epochs(twins, items=["item2", "item5"]).isna().all(axis=None)


def test_epochs_of_given_activity(toy):
    activity = semantics.representations(dl.learn(toy), epochs=[0, 100, 200])
    assert semantics.trajectories(activity, epochs=100).shape == (1, 4, 2)
    assert semantics.trajectories(activity, epochs=[200, 0])["epoch"].values.tolist() == [0, 200]
    with pytest.raises(dl.InputError, match="that the activity holds"):
        semantics.trajectories(activity, epochs=[50])


def test_matrices_reordered_on_one_side_are_not_saved(toy, tmp_path):
    matrices, path = semantics.dissimilarities(dl.learn(toy)), tmp_path / "rdm.h5"
    for changed in (matrices.sortby("item"), matrices.sel(item=["oak", "rose"])):
        with pytest.raises(dl.InputError, match="same order"):
            semantics.save_dissimilarities(changed, path)
    assert not path.exists()
    assert semantics.save_dissimilarities(matrices.sortby(["item", "other"]), path).exists()


def test_the_figures_say_what_they_take(toy):
    run = dl.learn(toy)
    for groups in (["animal"], "four"):
        with pytest.raises(dl.InputError, match="each of the 4 items"):
            dl.plot.trajectories(run, groups=groups)
    for draw in (dl.plot.belief, dl.plot.projection):
        with pytest.raises(dl.InputError, match="the result of semantics"):
            draw(run)


def test_facts_may_be_a_series(toy):
    run, facts = dl.learn(toy), {"oak": 0.0, "canary": 1.0}
    wanted = semantics.project_feature(run, facts)
    assert_allclose(semantics.project_feature(run, pd.Series(facts)), wanted)


def test_the_figure_of_many_items_draws_some_and_says_so():
    table = np.random.default_rng(0).normal(size=(750, 2))
    ax = dl.plot.trajectories(dl.learn(dl.Dataset(targets=table)), groups=["a", "b"] * 375)
    assert ax.get_title("left") == "150 of the 750 items"
    assert len(ax.lines) == 151


@pytest.mark.parametrize("steps", [3, 300])
def test_the_search_takes_the_steps_of_scikit_learn(steps):
    from sklearn.manifold import smacof

    from deeplinear.measures.hidden import _least_stress

    rng = np.random.default_rng(0)
    points, start = rng.normal(size=(30, 4)), rng.normal(size=(30, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    expected = smacof(distances, init=start, n_init=1, max_iter=steps, eps=1e-7)
    plane, stress = _least_stress(distances, start, steps)
    np.testing.assert_allclose(plane, expected[0], atol=1e-9)
    assert stress == pytest.approx(expected[1])


def test_a_few_dozen_paths_are_all_named(published):
    run = dl.learn(dl.read_table(published / "kemp" / "animals.mat"))
    ax = dl.plot.trajectories(run)
    assert sorted(text.get_text() for text in ax.texts) == sorted(run.data.item_names)
    plt.close(ax.figure)


def test_distances_in_blocks_are_scipys_and_exactly_symmetric():
    from scipy.spatial.distance import cdist

    from deeplinear.measures.hidden import squared_distances

    points = np.random.default_rng(0).normal(size=(301, 7))[[*range(300), 0]]
    found = squared_distances(points)
    np.testing.assert_allclose(found, cdist(points, points, "sqeuclidean"), atol=1e-12)
    assert (found == found.T).all() and found[0, -1] == 0
