import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import deeplinear as dl
from deeplinear.channels import Decode, Filter, Mix, Noise, Sample
from deeplinear.options.parts import OPTIONS
from deeplinear.reporting.repetition import python_call

DATA = dl.datasets.compositional()
SHORT = {"epochs": 200, "rate": 0.01, "records": 3}
BLOCKS = list(zip(DATA.input_blocks, DATA.output_blocks, strict=True))
START = dl.Network(hidden=5).starting_weights(DATA, np.random.default_rng(0))
RESULTS = {
    "theory": lambda: dl.iterate(DATA),
    "theory of a width": lambda: dl.learn(DATA, dl.Network(hidden=17, pi0=3e-5), method="theory"),
    "forecast": lambda: dl.iterate(DATA, method="forecast", generations=3, seed=4),
    "deep": lambda: dl.learn(DATA, dl.Network(3, [9, 8], [0.1, 0.2, 0.1]), **SHORT),
    "batches": lambda: dl.learn(DATA, batch_size=2, seed=3, **SHORT),
    "given weights": lambda: dl.iterate(DATA, initial_weights=START, generations=2, **SHORT),
    "rule": lambda: dl.learn(DATA, dl.RuleNetwork("hebbian", strength=0.05), **SHORT),
    "modules": lambda: dl.iterate(DATA, dl.Modular(BLOCKS), generations=2),
    "mlp": lambda: dl.learn(DATA, dl.MLP(hidden=6, bias=True), **SHORT),
    "ridge": lambda: dl.iterate(DATA, dl.Ridge(), generations=2),
    "named frequencies": lambda: dl.iterate(
        DATA, channel=Sample(4, pd.Series(range(1, 9), DATA.item_names[::-1])), **SHORT
    ),
    "held out": lambda: dl.iterate(DATA, channel=dl.systematicity.HoldOut([1]), **SHORT),
    "everything": lambda: dl.iterate(
        DATA,
        generations=3,
        same_start=True,
        population=dl.Population(3, 2),
        channel=[Noise(0.1), Decode(0.2), Mix(0.2), Filter(), Sample(6, np.arange(1, 9))],
        seed=7,
        **SHORT,
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_recipe_gives_the_same_numbers_through_json_and_a_file(name, tmp_path):
    result = RESULTS[name]()
    from_json = dl.Recipe.from_dict(json.loads(json.dumps(result.recipe.to_dict())))
    from_file = dl.load(result.save(tmp_path / "run.nc")).recipe
    for recipe in (result.recipe, from_json, from_file):
        assert recipe == result.recipe
        again = recipe.run(DATA)
        assert_array_equal(again.strengths, result.strengths)
        assert again.settings == result.settings
    exec(python_call(result), names := {"data": DATA, "initial_weights": START})
    assert names["result"].recipe == result.recipe


class Scale(dl.channels.Step):
    def __init__(self, factor):
        self.factor = factor

    def apply(self, lesson, original, rng):
        return lesson.with_targets(self.factor * lesson.targets)


def test_two_steps_of_ones_own_with_one_name_are_told_apart(tmp_path):
    half, triple = Scale(0.5), Scale(3)
    chain = dl.iterate(DATA, channel=[half, triple, half], generations=2, **SHORT)
    path = dl.load(chain.save(tmp_path / "a.nc")).save(tmp_path / "b.nc")
    assert dl.load(path, own=[half]).recipe.needs == ["Scale (2)"]
    assert_array_equal(
        dl.load(path, own=[half, triple]).recipe.run(DATA).strengths, chain.strengths
    )


@pytest.mark.parametrize(
    ("entries", "cause"),
    [({"channel": [{"kind": "channels.Noise"}]}, "lacks its 'scale'"), ({"schedule": {}}, "kind")],
)
def test_an_incomplete_dictionary_is_refused_with_the_cause(entries, cause):
    with pytest.raises(dl.InputError, match=cause):
        dl.Recipe.from_dict(entries)


def test_each_learner_of_a_chain_can_be_repeated_alone():
    chain = RESULTS["everything"]()
    run = chain.populations[2][1]
    assert_array_equal(run.recipe.run(run.data).weights()[0], run.weights()[0])
    assert not np.allclose(run.weights(0)[0], chain[2].weights(0)[0])


def test_a_recipe_is_frozen_and_replace_checks_it():
    recipe = RESULTS["forecast"]().recipe
    other = dataclasses.replace(recipe, seed=1).run(DATA)
    expected = dl.iterate(DATA, method="forecast", generations=3, seed=1)
    assert_array_equal(other.final_strengths, expected.final_strengths)
    with pytest.raises(dataclasses.FrozenInstanceError):
        recipe.seed = 2
    with pytest.raises(dl.InputError, match="seed must be a whole number of at least 0"):
        dataclasses.replace(recipe, seed=-1)


@pytest.mark.parametrize("start", [{}, {"pi0": 1e-4}, {"init_scale": 0.003}])
def test_the_width_of_a_results_network_can_be_replaced(start):
    recipe = dl.learn(DATA, dl.Network(hidden=9, **start), **SHORT).recipe
    wider = dataclasses.replace(recipe, learner=dataclasses.replace(recipe.learner, hidden=20))
    expected = dl.learn(DATA, dl.Network(hidden=20, **start), **SHORT)
    assert_array_equal(wider.run(DATA).strengths, expected.strengths)


def test_an_open_recipe_takes_the_defaults_of_learn_and_iterate():
    assert dl.Recipe().run(DATA).settings == dl.learn(DATA).settings
    assert dl.Recipe(generations=10).run(DATA).settings == dl.iterate(DATA).settings
    with pytest.raises(dl.InputError, match="Give `generations`"):
        dl.Recipe(channel=Noise(1)).run(DATA)


@pytest.mark.parametrize("kind", ["os.system", "sweep", "Dataset", "channels.Step", "Netwrok"])
def test_a_dictionary_can_name_nothing_but_the_parts_of_a_recipe(kind):
    with pytest.raises(dl.InputError, match="does not know"):
        dl.Recipe.from_dict({"learner": {"kind": kind}})


def test_every_option_is_a_flag_and_a_sweep_key():
    from deeplinear.cli.app import build
    from deeplinear.sweeps.keys import KEYS

    assert set(OPTIONS) <= {one.name for one in build("iterate").commands["iterate"].params}
    assert set(OPTIONS) - {key for keys in KEYS.values() for key in keys} == {"records", "seed"}


@pytest.mark.parametrize(("key", "value"), [("activation", "linear"), ("rule", "backpropagation")])
def test_the_command_line_and_sweeps_take_the_same_values(cli, key, value):
    table = dl.sweep({"dataset": "compositional", "network": {key: value}}, workers=1)
    printed = cli("iterate", "compositional", f"--{key}", value, "--json").json()
    assert printed["settings"]["learner"] == "linear"
    assert table["strength_3"][0] == pytest.approx(printed["final_strengths"][-1][2], rel=1e-12)


def test_a_plan_runs_with_a_channel_in_python_as_on_the_command_line(cli, examples):
    path = examples / "living_things.csv"
    data, noise = dl.read_table(path), Noise(0.01)
    plan = dl.plan(data, keep=2)
    chain = dl.iterate(data, plan=plan, channel=noise)
    assert (chain.method, len(chain)) == ("descent", plan.generations)
    assert chain.schedule.epochs == plan.epochs
    assert any("does not allow for Noise" in note for note in chain.notes)

    chain = dl.iterate(data, plan=dl.plan(data, keep=2, channel=noise), channel=noise)
    printed = cli("iterate", path, "--keep", 2, "--noise", 0.01, "--json").json()
    assert_allclose(printed["final_strengths"], chain.final_strengths, atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "idle"),
    [
        ("--order sample-first", "--order"),
        ("--order sample-first --filter", "--order"),
        ("--no-decode", "--no-decode"),
        ("--same-start", "--same-start"),
        ("--seed 3", "--seed"),
        ("--population 2", "--population"),
        ("--population 2 --parents 2 --hidden 8", "--parents"),
        ("--taught 8", "--taught"),
        ("--generations 1 --mix 0.5", "Mix(share=0.5)"),
        ("--noise 0.5 --mix 1", "Noise(scale=0.5)"),
        ("--batch-size 8", "--batch-size"),
        ("--depth 1 --hidden 4", "--hidden"),
    ],
)
def test_an_option_that_can_have_no_effect_says_so(cli, flags, idle):
    result = cli("iterate", "compositional", *flags.split(), "--epochs", 20, "--json")
    assert f"{idle} has no effect" in result.err
    assert sum("no effect" in note for note in result.json()["notes"]) == 1


def test_order_alone_is_a_warning_in_python():
    with pytest.warns(UserWarning, match="`order` has no effect"):
        dl.channels.build_channel(order="sample-first")


@pytest.mark.parametrize(
    ("call", "flags", "in_python", "on_the_command_line"),
    [
        (
            lambda: dl.Network(init_scale=-1),
            "--init-scale -1",
            "init_scale must",
            "--init-scale must",
        ),
        (lambda: dl.learn(DATA, rate=9), "--rate 9", "smaller `rate`", "smaller --rate"),
        (lambda: dl.Population(0), "--population 0", "size (population) must", "--population must"),
        (
            lambda: dl.iterate(DATA, method="theory", channel=Noise(1)),
            "--method theory --noise 1",
            "Use `method='descent'`",
            "Use --method descent",
        ),
    ],
)
def test_an_error_names_the_parameter_or_the_flag(cli, call, flags, in_python, on_the_command_line):
    with pytest.raises(dl.DeeplinearError) as raised:
        call()
    assert in_python in str(raised.value)
    assert "--" not in str(raised.value)
    assert on_the_command_line in cli("iterate", "compositional", *flags.split()).err


def test_the_decoding_that_words_get_unasked_is_not_called_idle():
    chain = dl.language.iterate_words(dl.lexicon.random_language(), generations=1)
    assert not any("no effect" in note for note in chain.notes)
