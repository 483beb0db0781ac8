"""Why depth and generations are both needed, and what a bottleneck does to the modes it cuts."""

import numpy as np
from matplotlib.axes import Axes

from deeplinear import theory
from deeplinear.datasets import compositional, toy
from deeplinear.plot.style import COLORS, GREY, axes
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    RATE,
    TOLERANCE,
    aligned,
    by_group,
    fig2_chain,
    miss,
)
from deeplinear.transmission.generations import iterate, learn

#: The modes of the example's first two groups.
_KEPT = 3
_WITHIN, _BEYOND = f"at most {TOLERANCE}", f"over {TOLERANCE}"


def depth_is_needed() -> Findings:
    """A deep chain loses π3 and keeps π1 and π2. No shallow chain does, however long it trains."""
    data = compositional()
    deep = float(miss(data, fig2_chain(data, aligned(), records=1).final_strengths[-1], _KEPT))
    stops = np.unique(np.rint(np.geomspace(1, 2500, 60)).astype(int))
    chains = (fig2_chain(data, aligned(1), epochs=n, generations=24, records=1) for n in stops)
    shallow = min(float(miss(data, chain.final_strengths, _KEPT).min()) for chain in chains)
    scope = f"{len(stops)} stopping times × 24 generations"
    return Findings(
        [
            Claim("Deep chain: miss of keeping π1, π2 only", _WITHIN, deep, deep <= TOLERANCE),
            Claim(f"Shallow chains: least miss in {scope}", _BEYOND, shallow, shallow > TOLERANCE),
        ]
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


def best_depth() -> Findings:
    """Theorem 1: the speed with which a mode leaves π0 is least at L = −2 ln π0."""
    data, pi0, rate, depths = compositional(), 1e-3, 1e-4, np.arange(1, 31)
    push = data.spectrum.singular_values[0] - data.spectrum.input_variances[0] * pi0
    runs = (learn(data, aligned(int(n), pi0), epochs=1, rate=rate, records=2) for n in depths)
    speeds = np.array([np.diff(run.history[0][:, 0])[0] / (rate * push) for run in runs])
    predicted = theory.starting_speed(pi0, depths)
    claims = [
        Claim.close("Depth of the least starting speed", 14, depths[speeds.argmin()], 0),
        Claim.close(
            "Speed against L·π0^(2−2/L): relative gap",
            0,
            np.abs(speeds / predicted - 1).max(),
            1e-3,
        ),
    ]

    def draw() -> Axes:
        ax = axes(None, (3.5, 2.7))
        # Shallower networks are faster by orders of magnitude, and would flatten the minimum.
        shown = depths >= 5
        formula = r"$L\,\pi_0^{2-2/L}$"
        ax.plot(depths[shown], 1e5 * predicted[shown], color="black", linewidth=0.8, label=formula)
        ax.plot(depths[shown], 1e5 * speeds[shown], "o", color=COLORS[0], label="trained networks")
        ax.axvline(-2 * np.log(pi0), color=GREY, linestyle=":", label=r"$-2\ln\pi_0$", zorder=0)
        ax.set(xlabel="Depth $L$", ylabel=r"Starting speed ($\times 10^{-5}$)")
        ax.legend(loc="upper right")
        return ax

    return Findings(claims, draw)


def generations_are_needed() -> Findings:
    """Theorem 2: at π0 = 1e-6 no single stopping time removes π3 alone; three generations do."""
    data = compositional()
    single = learn(data, aligned(), epochs=2000, rate=RATE, records=2001)
    once = float(miss(data, single.history[0], _KEPT).min())
    chain = fig2_chain(data, aligned(), generations=3, epochs=1080, records=1)
    thrice = float(miss(data, chain.final_strengths[-1], _KEPT))
    ends = by_group(data, single.final_strengths)
    return Findings(
        [
            Claim.close(
                "One learner, in full", by_group(data, data.spectrum.asymptotes), ends, TOLERANCE
            ),
            Claim("One learner: least miss at any epoch", _BEYOND, once, once > TOLERANCE),
            Claim("Three generations: miss", _WITHIN, thrice, thrice <= TOLERANCE),
        ]
    )
