"""Why generations are needed, and what a bottleneck does to the modes it cuts."""

import numpy as np

from deeplinear.chains.generations import iterate, learn
from deeplinear.datasets import compositional, toy
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    KEPT,
    RATE,
    TOLERANCE,
    aligned,
    by_group,
    fig2_chain,
    miss,
)


def forgetting_speeds_up() -> Findings:
    """A doomed mode loses a larger share in each generation, until it nears π0."""
    data = compositional()
    finals = fig2_chain(data, aligned(), records=1).final_strengths[:, -1]
    taught = np.concatenate([data.spectrum.asymptotes[-1:], finals[:-1]])
    lost = (1 - finals / taught)[taught > TOLERANCE]
    rising = len(lost) > 2 and bool(np.all(np.diff(lost) > 0)) and finals[-1] < TOLERANCE
    name = "Share of π3 lost (every third generation shown)"
    return Findings([Claim(name, "always rising", lost[::3].tolist(), rising)])


def illusions_stay() -> Findings:
    """A parent that stops before telling salmon from canary says that salmon fly; so do heirs."""
    data = toy()
    cell = data.item_index("salmon"), data.output_index("fly")
    network, rate = aligned(pi0=1e-12), 0.05
    chain = iterate(data, network, generations=10, epochs=860, rate=rate, records=1)
    patient = learn(chain[-1].as_dataset(), network, epochs=8600, rate=rate, records=1)
    taught = learn(data, network, epochs=8600, rate=rate, records=1)
    rows = (
        ("Salmon–fly: a learner of the true data, trained in full", 0.0, taught.outputs()),
        ("In the targets of a stopped parent's child", 0.5, chain[1].data.targets),
        ("After ten generations", 0.5, chain[-1].outputs()),
        ("In an heir that trains ten times as long", 0.5, patient.outputs()),
    )
    return Findings([Claim.close(name, value, table[cell], 0.01) for name, value, table in rows])


def generations_are_needed() -> Findings:
    """Theorem 2: at π0 = 1e-6 no single stopping time removes π3 alone; three generations do."""
    data = compositional()
    single = learn(data, aligned(), epochs=2000, rate=RATE, records=2001)
    once = float(miss(data, single.history[0], KEPT).min())
    chain = fig2_chain(data, aligned(), generations=3, epochs=1080, records=1)
    thrice = float(miss(data, chain.final_strengths[-1], KEPT))
    ends = by_group(data, single.final_strengths)
    return Findings(
        [
            Claim.close(
                "One learner, trained in full: π1, π2, π3",
                by_group(data, data.spectrum.asymptotes),
                ends,
                TOLERANCE,
            ),
            Claim(
                "No single stop keeps π1 and π2 alone: furthest mode from its goal, at best",
                f"over {TOLERANCE}",
                once,
                once > TOLERANCE,
            ),
            Claim.close("Three generations do: furthest mode", 0, thrice, TOLERANCE),
        ]
    )
