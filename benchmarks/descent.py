"""The simulator against JAX and PyTorch: same weights, float64, same cores, final state only.

    python benchmarks/descent.py [fig2] [mcrae] [family] [bits] [--scale N]

PyTorch is left out unless it is installed. --scale multiplies the generations of fig2, and runs
only JAX beside it. bits times a closed-form chain of 2^1000 items, which has no peer.
mcrae needs DEEPLINEAR_DATA. deeplinear's time includes building the Dataset, decomposing it and
drawing the weights; the peers are handed their covariances and weights ready-made.
"""

import argparse
import importlib.util
import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import jax
import numpy as np
from threadpoolctl import threadpool_info

import deeplinear as dl
from deeplinear.kernels.simd import LANES

jax.config.update("jax_enable_x64", True)


def timed(work, repeats):
    """The median time of warm runs, and the result."""
    result, times = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), np.asarray(result)


def report(work, peer, ours, theirs, target):
    gap = np.abs(ours[1] - theirs[1]).max() / np.abs(theirs[1]).max()
    print(
        f"{work:<8} deeplinear {ours[0]:9.4f} s   {peer:<8}{theirs[0]:9.4f} s   "
        f"{theirs[0] / ours[0]:6.1f}× (target {target}×)   results differ by {gap:.1e}",
        flush=True,
    )
    if not gap < 1e-9:
        sys.exit("The results do not agree.")


@partial(jax.jit, static_argnames="epochs")
def jax_learn(first, second, sigma_x, sigma_yx, rate, epochs):
    def step(layers, _):
        first, second = layers
        error = sigma_yx - second @ (first @ sigma_x)
        return (first + rate * (second.T @ error), second + rate * (error @ first.T)), None

    first, second = jax.lax.scan(step, (first, second), length=epochs)[0]
    return second @ first


@jax.jit
def jax_chain(firsts, seconds, sigma_x, sigma_yx):
    def generation(cross, start):
        mapping = jax_learn(*start, sigma_x, cross, 0.008, 1250)
        return mapping @ sigma_x, mapping

    return jax.lax.scan(generation, sigma_yx, (firsts, seconds))[1][-1]


def torch_chain(starts, data):
    import torch

    inputs, targets = torch.tensor(data.inputs), torch.tensor(data.targets)
    for start in starts:
        layers = [torch.nn.Linear(*w.shape[::-1], bias=False, dtype=torch.float64) for w in start]
        for layer, weights in zip(layers, start, strict=True):
            layer.weight.data = torch.tensor(weights)
        network = torch.nn.Sequential(*layers)
        optimizer = torch.optim.SGD(network.parameters(), lr=0.008)
        for _ in range(1250):
            optimizer.zero_grad()
            ((network(inputs) - targets).square().sum() / (2 * len(inputs))).backward()
            optimizer.step()
        targets = network(inputs).detach()
    return (layers[1].weight @ layers[0].weight).detach().numpy()


def fig2(scale):
    def ours():
        data, network = dl.datasets.compositional(), dl.Network(hidden=50, init_scale=2e-4)
        schedule = {"epochs": 1250, "rate": 0.008, "records": 1}
        return dl.iterate(
            data, network, generations=10 * (scale or 1), method="descent", **schedule
        )

    data, starts = dl.datasets.compositional(), [run.weights(0) for run in ours()]
    arrays = [*map(np.array, zip(*starts, strict=True)), data.input_covariance]
    arrays = jax.device_put([*arrays, data.cross_covariance])
    # They take turns, since a shared machine's speed drifts from second to second.
    turns = [
        (
            timed(lambda: ours()[-1].mapping(), 5),
            timed(lambda: jax_chain(*arrays).block_until_ready(), 1),
        )
        for _ in range(max(3, 21 // (scale or 1)))
    ]
    mine, theirs = (
        (statistics.median(t for t, _ in side), side[0][1]) for side in zip(*turns, strict=True)
    )
    report("fig2", "JAX", mine, theirs, 25)
    if scale is None and importlib.util.find_spec("torch"):
        report("fig2", "PyTorch", mine, timed(lambda: torch_chain(starts, data), 3), 80)


def against_jax(work, make_data, hidden, epochs, peer_epochs, target):
    """Where JAX runs fewer epochs, its time is scaled up and the results are compared there."""
    network = dl.Network(hidden=hidden, init_scale=2e-4)
    data = make_data()
    rate = 0.1 / data.spectrum.singular_values[0]

    def ours(epochs):
        return dl.learn(make_data(), network, epochs=epochs, rate=rate, method="descent", records=1)

    short = ours(peer_epochs)
    arrays = jax.device_put([*short.weights(0), data.input_covariance, data.cross_covariance])
    mine = timed(lambda: ours(epochs).mapping(), 5)
    seconds, result = timed(lambda: jax_learn(*arrays, rate, peer_epochs).block_until_ready(), 1)
    report(
        work, "JAX", (mine[0], short.mapping()), (seconds * epochs / peer_epochs, result), target
    )


def mcrae():
    path = Path(os.environ["DEEPLINEAR_DATA"], "mcrae", "CONCS_FEATS_concstats_brm.xlsx")
    table = dl.read_table(path, item="Concept", feature="Feature").targets
    against_jax("mcrae", lambda: dl.Dataset(targets=table), 64, 2000, 2000, 35)


def family():
    against_jax("family", lambda: dl.datasets.compositional(nx=10), 50, 1250, 125, 30)


def bits():
    seconds, _ = timed(lambda: dl.survival(dl.iterate(dl.datasets.compositional(nx=1000))), 3)
    print(f"nx = 1000, a chain and its half-lives: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*")
    parser.add_argument("--scale", type=int)
    options = parser.parse_args()
    blas = {(pool.get("architecture"), pool["num_threads"]) for pool in threadpool_info()}
    print(f"{os.cpu_count()} cores; BLAS {blas}; JAX {jax.__version__}; {LANES} numbers a vector")
    works = {"fig2": partial(fig2, options.scale), "mcrae": mcrae, "family": family, "bits": bits}
    for name in options.works or works:
        works[name]()
