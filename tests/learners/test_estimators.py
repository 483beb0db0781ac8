"""scikit-learn's estimators as learners, against plain loops."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

import deeplinear as dl
from deeplinear.channels import Noise, RealRows, Sample


def plain_loop(data, model, generations=3, **weights):
    targets = data.targets
    for _ in range(generations):
        targets = clone(model).fit(data.inputs, targets, **weights).predict(data.inputs)
    return targets


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    "model",
    [
        Ridge(),
        make_pipeline(PCA(5), Ridge(0.1)),
        SVR(),
        MLPRegressor(hidden_layer_sizes=(8,), max_iter=30, random_state=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_chain_is_a_plain_loops(living, model):
    whole = MultiOutputRegressor(model) if isinstance(model, SVR) else model
    assert_allclose(
        dl.iterate(living, model, generations=3)[-1].outputs(), plain_loop(living, whole)
    )


def test_weights_go_in_or_the_run_is_refused(zipf_things):
    chain = dl.iterate(zipf_things, make_pipeline(Ridge()), generations=3)
    assert_allclose(
        chain[-1].outputs(),
        plain_loop(zipf_things, Ridge(), sample_weight=16 * zipf_things.weights),
    )
    with pytest.raises(dl.NotApplicableError, match="sample_weight"):
        dl.iterate(zipf_things, KNeighborsRegressor())


def test_a_classifier_passes_on_labels(living):
    outputs = dl.iterate(living, LogisticRegression(C=100), generations=2)[-1].outputs()
    assert_allclose(outputs, living.targets)
    with pytest.raises(dl.InputError, match="classifier"):
        dl.iterate(living, LogisticRegression(), channel=Noise(0.1))


def test_the_seed_decides_and_the_users_model_is_left_alone(living):
    forest = RandomForestRegressor(3)
    one, same, other = (
        dl.iterate(living, forest, generations=2, seed=n)[-1].outputs() for n in (0, 0, 1)
    )
    assert (one == same).all() and (one != other).any()
    assert forest.random_state is None and not hasattr(forest, "estimators_")


def test_partial_fit_gives_the_learning_curve(living):
    model = MLPRegressor(hidden_layer_sizes=(8,), random_state=0)
    run, own = dl.learn(living, model, epochs=40), clone(model)
    for epoch in range(1, 41):
        own.partial_fit(living.inputs, living.targets)
        if epoch in (10, 40):
            assert_allclose(run.outputs(epoch), own.predict(living.inputs))
    assert len(dl.learn(living, model.set_params(max_iter=30)).loss) == 21


def test_channels_populations_sweeps_pages_and_saving(living, tmp_path):
    chain = dl.iterate(
        living, Ridge(0.1), generations=2, population=2, channel=RealRows(0.3) >> Sample(12)
    )
    saved = dl.load(chain.save(tmp_path / "run.nc"))
    assert_allclose(saved[-1].outputs(), chain[-1].outputs())
    assert saved.recipe.needs == ["Ridge(alpha=0.1)"]
    again = dl.rerun(dl.load(tmp_path / "run.nc", own=[Ridge(0.1)]))
    assert_allclose(again[-1].outputs(), chain[-1].outputs())
    assert "It keeps" in dl.report(saved, tmp_path / "page.html").read_text(encoding="utf-8")
    table = dl.sweep(
        {"dataset": living, "network": {"learner": [Ridge(0.01), Ridge(10)]}}, workers=1
    )
    assert table["surviving_dimensions"].tolist() == [16, 1]


@pytest.mark.parametrize(("model", "lacks"), [(PCA(), "no predict"), (Ridge, "not its class")])
def test_what_does_not_fit_is_refused_at_once(living, model, lacks):
    with pytest.raises(dl.InputError, match=lacks):
        dl.iterate(living, model)


def test_an_error_in_a_users_code_keeps_the_finished_generations(living):
    class Fragile(Ridge):
        calls = iter(range(2))

        def fit(self, inputs, targets):
            return super().fit(inputs, targets) if next(self.calls, None) is not None else 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        dl.iterate(living, Fragile())
    assert_allclose(raised.value.chain[-1].outputs(), plain_loop(living, Ridge(), 2))


def test_real_rows_are_whole_rows(living):
    lesson = dl.iterate(living, generations=2, channel=RealRows(0.25))[1].data
    assert np.all(lesson.targets == living.targets, axis=1).sum() == 4


def test_the_least_share_keeps_the_dimensions_and_less_does_not(living):
    found = dl.planning.least_share(living, Ridge(0.3), keep=4, generations=6, seeds=6)
    for seed, share in found.tables["seeds"].frame.itertuples(index=False):
        for tried, holds in ((share, True), (round(share - 0.02, 2), False)):
            chain = dl.iterate(
                living, Ridge(0.3), generations=6, channel=RealRows(tried), seed=seed
            )
            assert (chain[-1].shares()[:4].min() >= 0.5) == holds
    assert (
        found.values["low"]
        <= found.values["share"]
        <= found.values["high"]
        == found.values["enough"]
    )


class LowRank(RegressorMixin, BaseEstimator):
    def fit(self, inputs, targets):
        left, sizes, right = np.linalg.svd(targets, full_matrices=False)
        self.map_ = np.linalg.pinv(inputs) @ (left[:, :3] * sizes[:3]) @ right[:3]
        return self

    def predict(self, inputs):
        return inputs @ self.map_


def test_features_are_fitted_together_whatever_the_tags_say(living):
    for model in (LowRank(), GridSearchCV(LowRank(), {}, cv=2)):
        chain = dl.iterate(living, model, generations=3)
        assert_allclose(chain[-1].outputs(), plain_loop(living, model), atol=1e-12)
        assert not any("own copy" in note for note in chain.notes)
    assert any("own copy" in note for note in dl.iterate(living, SVR(), generations=1).notes)


def test_what_cannot_work_is_refused_with_the_cause(living):
    class Bare:
        fit, predict = LowRank.fit, LowRank.predict

    with pytest.raises(dl.InputError, match="get_params"):
        dl.iterate(living, Bare())
    with pytest.raises(dl.NotApplicableError, match="no training time"):
        dl.staircase(living, Ridge())


def test_noise_along_a_tiny_dimension_is_no_survivor(living):
    items, sizes, features = np.linalg.svd(living.targets, full_matrices=False)

    class Noisy(LowRank):
        def predict(self, inputs):
            noise = np.random.default_rng(0).normal(0, 0.1, living.targets.shape)
            tiny = np.outer(items[:, -1], features[-1])
            return super().predict(inputs) + noise + (sizes[-1] - np.sum(noise * tiny)) * tiny

    table = dl.dimensions(dl.iterate(living, Noisy(), generations=1))
    assert table["last"].iloc[-1] == pytest.approx(1) and table.attrs["surviving"] == 3
    grid = {"dataset": living, "network": {"learner": Noisy()}, "bottleneck": {"generations": 1}}
    with ThreadPoolExecutor(1) as executor:
        assert dl.sweep(grid, executor=executor, workers=1)["surviving_dimensions"][0] == 3
