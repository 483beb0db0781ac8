"""`inflect`: chains of learners that hear some forms, and inflect every stem."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.chains.population import Population
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.recipe_format import is_built_in
from deeplinear.channels.pipeline import Channel, Pipeline, as_pipeline
from deeplinear.channels.steps import Decode, Tokens
from deeplinear.errors import InputError, whole_number
from deeplinear.language.inflection.coding import RuleCoding
from deeplinear.language.inflection.regularity import Regularity
from deeplinear.language.inflection.result import Inflection
from deeplinear.learners.protocol import Learner
from deeplinear.learners.sparse import OnlineNetwork, Ridge
from deeplinear.lexicon.paradigms import Paradigms, open_outputs
from deeplinear.machine import require_memory
from deeplinear.options.parts import Training
from deeplinear.parallel import run_many

# Of equally frequent forms, one in 150 goes unheard at five tokens each, and hardly any at ten.
_TOKENS_PER_FORM = {"weighted": 10, "equal": 5}


def inflect(
    words: Paradigms,
    learner: Learner | None = None,
    *,
    tokens: int | None = None,
    generations: int = 40,
    chains: int = 10,
    wug: str | Sequence[str] = (),
    epochs: int | None = None,
    rate: float | None = None,
    channel: Channel | Sequence[Channel] | None = None,
    population: Population | int = 1,
    seed: int = 0,
) -> Inflection:
    """Pass a table of inflected forms down chains of learners, and see which forms change.

    Each learner hears `tokens` forms, drawn by their frequency, and learns which rule each stem
    takes. It then inflects every stem by the rule with the largest output among those that can
    apply, and the next learner hears those forms. A rare exception goes unheard sooner or later,
    and is replaced by what like stems suggest.

    Args:
        words: The table, from `read_paradigms`.
        learner: `Ridge()` by default. `OnlineNetwork` may be deep. Any other learner works too,
            on inputs that are written out in full.
        tokens: How many forms each learner hears; by default ten for each row of the table, or
            five if all are equally frequent.
        generations: How many learners in turn.
        chains: How many independent chains.
        wug: New stems, which every learner inflects and none is taught.
        epochs: Passes through the tokens, for a learner that has them.
        rate: Its learning rate.
        channel: Further steps, such as `Noise`, `Mix` or `Decode(temperature)`. Decoding follows
            those that act on each parent, and the tokens are drawn last.
        population: A `Population`, or the number of learners in each generation. The results
            follow the first learner of each.
        seed: Each chain has a seed of its own, made from this.

    Returns:
        The forms of every chain and generation, and tables of them.

    Examples:
        >>> import deeplinear as dl
        >>> words = dl.read_paradigms("examples/verbs.csv", form="past", weight="frequency")
        >>> result = dl.inflect(words, chains=3, wug=["blick"])
        >>> result.words.set_index("stem").loc[["go", "slay"], "final_form"].tolist()
        ['went', 'slayed']
        >>> result.wugs["form"][0]
        'blicked'
    """
    chains, seed = whole_number("chains", chains), whole_number("seed", seed, minimum=0)
    generations = whole_number("generations", generations)
    if not isinstance(words, Paradigms):
        raise InputError(f"`words` must come from read_paradigms; got {type(words).__name__}.")
    if tokens is None:
        tokens = len(words) * _TOKENS_PER_FORM["weighted" if words.weighted else "equal"]
    hearing = Tokens(tokens)
    recipe = Recipe(
        Ridge() if learner is None else learner,
        Training(epochs=epochs, rate=rate, records=1),
        _channel(channel, hearing),
        population,  # type: ignore[arg-type]
        generations=generations,
    )
    new_stems = tuple(dict.fromkeys(map(words.word, [wug] if isinstance(wug, str) else wug)))
    require_memory(
        4 * chains * generations * len(words),
        f"Keeping {chains:,} chains of {generations:,} generations",
        "Use fewer `chains`. Use fewer `generations`.",
    )
    coding = RuleCoding(words, itertools.product(new_stems, sorted(set(words.cells))))

    def run(own: int) -> tuple[Any, ...]:
        chain = replace(recipe, seed=own).run_chain(coding.data)
        choices = [coding.answers(one.as_dataset()) for one in chain]
        return choices, open_outputs(chain[0].as_dataset()).data, chain.recipe, chain.notes

    advice = (
        f"{chains * generations * recipe.population.size:,} learners each hear {hearing.count:,} "
        f"tokens of {len(words):,} forms. Use fewer `chains` or `generations`."
    ) + " Use fewer `epochs`." * (epochs is not None)
    seeds = np.random.SeedSequence(seed).generate_state(chains).tolist()
    regularity = Regularity(coding)
    ours = all(map(is_built_in, (recipe.learner, *recipe.channel.steps)))
    found = run_many(
        "Running the chains", run, seeds, advice=advice, together=ours, thread_safe=True
    )
    choices, outputs, recipes, notes = zip(*found, strict=True)
    return Inflection(
        regularity, np.array(choices), np.mean(outputs, axis=0), recipes, hearing.count, seed,
        new_stems, notes[0],
    )  # fmt: skip


def inflection_learner(
    depth: int = 1,
    *,
    hidden: int | None = None,
    init_scale: float | None = None,
    penalty: float | None = None,
    epochs: int | None = None,
    rate: float | None = None,
) -> Learner:
    """`Ridge`, unless the settings describe a network that learns step by step."""
    if depth == 1 and all(value is None for value in (hidden, init_scale, epochs, rate)):
        return Ridge() if penalty is None else Ridge(penalty)
    if penalty is not None:
        raise InputError(
            "`penalty` is for the shallow learner that trains to the end, and the other settings "
            "describe one that learns token by token. Leave it out."
        )
    return OnlineNetwork(depth, hidden, init_scale)


def _channel(channel: Channel | Sequence[Channel] | None, hearing: Tokens) -> Pipeline:
    given = as_pipeline(channel)
    if any(isinstance(step, Tokens) for step in given.steps):
        raise InputError("The channel must not draw tokens. Give their number as `tokens`.")
    steps = list(given.steps)
    if not any(isinstance(step, Decode) for step in steps):
        early = next((n for n, step in enumerate(steps) if not step.each_parent), len(steps))
        steps.insert(early, Decode())
    return Pipeline(given.source, (*steps, hearing))
