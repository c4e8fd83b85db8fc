"""A Gaussian process as steps. They follow annlab/nn/gaussian_process.py, from `scaled`."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import torch

from annlab.exchange.operations import Distance, Layer, Step, each, summed
from annlab.model.ensemble import Ensemble
from annlab.nn.bounded_process import BoundedProcess
from annlab.nn.gaussian_process import SOFT, GaussianProcess

MATERN = "(1 + x + x * x / 3) * exp(-x)"  # of a distance


def process_steps(ensemble: Ensemble, member: int, name: str) -> Iterator[Step]:
    """To `signal`. The terms stay in `kernel`, `trend` and `bumps`, and `fine` is one kernel."""
    process = cast(GaussianProcess, ensemble.module)
    eye = np.eye(process.inputs)
    if isinstance(process, BoundedProcess):
        picks, widths = eye[:, process.sources.numpy()], process.widths.numpy()
        shifts = -process.middles.numpy() / widths
        yield Layer(f"{name}: place the ramps", "ramps", "scaled", picks / widths, shifts)
        yield each(f"{name}: the ramps", "ramps", "ramps", len(widths), "tanh(x)")
    else:
        left, right = (eye[:, side] for side in process.trend.pairs.numpy())
        ones = np.append(np.ones(len(eye)), np.zeros(left.shape[1]))
        yield summed(f"{name}: pick inputs", "trend", "scaled", np.hstack([eye, left]))
        yield Layer(
            f"{name}: and their partners", "part", "scaled", np.hstack([0 * eye, right]), ones
        )
        yield each(f"{name}: the trend's terms", "trend", "trend", len(ones), "x * part")
    if len(process.knots):
        stretch = 5**0.5 / process.knot_widths(process.sizes).numpy()
        picks, shifts = eye[:, process.owners.numpy()] * stretch, -process.knots.numpy() * stretch
        yield Layer(f"{name}: place the knots", "bumps", "scaled", picks, shifts)
        yield each(f"{name}: distances from them", "bumps", "bumps", len(shifts), "x * sign(x)")
        yield each(f"{name}: the knots' kernels", "bumps", "bumps", len(shifts), MATERN)
    yield from _kernel(process, process.centres, f"{name}, centres")
    yield from _weighted(process, process.weights[[member]], name, "signal")


def process_variance(ensemble: Ensemble, member: int, name: str) -> Iterator[Step]:
    """After `process_steps`: the variance of `signal`, as `epistemic`."""
    assert ensemble.draws is not None
    process, draws = cast(GaussianProcess, ensemble.module), ensemble.draws[member]
    outputs, sizes, (pivots, whitening, says) = process.outputs, process.sizes, process.conditioning
    yield from _weighted(process, torch.tensor(draws).double(), f"{name}, draws", "change")
    yield each(f"{name}: square the draws", "change", "change", len(draws) * outputs, "x * x")
    means = np.tile(np.eye(outputs), (len(draws), 1)) / len(draws)
    yield summed(f"{name}: average them", "epistemic", "change", means)
    odds = f"x * x / ({1 + SOFT!r} - x * x)"
    yield each(f"{name}: what each centre tells", "told", "fine", len(says), odds)
    yield summed(f"{name}: add that up", "told", "told", says.numpy()[:, None])
    yield from _kernel(process, pivots, f"{name}, pivots")
    yield summed(f"{name}: whiten", "part", "kernel", whitening.numpy())
    yield each(f"{name}: square", "part", "part", len(pivots), "x * x")
    yield summed(f"{name}: what the pivots span", "part", "part", np.ones((len(pivots), 1)))
    prior, offset = sizes.smooth**2 + sizes.fine**2, sizes.offset**2 * bool(process.offsets)
    formula = f"max({float(prior)!r} - x, 0) / (1 + told) + {float(offset)!r}"
    yield each(f"{name}: what no centre spans", "part", "part", 1, formula)
    yield summed(f"{name}: for each output", "part", "part", np.ones((1, outputs)))
    yield each(f"{name}: its variance", "epistemic", "epistemic", outputs, "x + part")


def _kernel(process: GaussianProcess, rows: torch.Tensor, name: str) -> Iterator[Step]:
    source = "ramps" if isinstance(process, BoundedProcess) else "scaled"
    centres, kernels = process.points(rows).numpy().T, process.stretches(process.sizes)
    for result, (stretch, _) in zip(("kernel", "fine"), kernels):
        yield Distance(f"{name}: distances", result, source, centres, stretch.numpy())
        yield each(f"{name}: their kernels", result, result, len(rows), MATERN)
    formula = "{!r} * x + {!r} * fine".format(*(float(variance) for _, variance in kernels))
    yield each(f"{name}: both kernels", "kernel", "kernel", len(rows), formula)


def _weighted(
    process: GaussianProcess, weights: torch.Tensor, name: str, result: str
) -> Iterator[Step]:
    """The outputs for several sets of weights (sets, size), side by side."""
    radial, others, constants = process.parts(weights)
    radial, others = (part.transpose(0, 1).flatten(1) for part in (radial, others))
    biases = constants.flatten().numpy()
    yield Layer(f"{name}: weigh the kernels", result, "kernel", radial.numpy(), biases)
    if len(others):
        sizes = process.amplitudes(process.sizes)
        for source, own, size in zip(("trend", "bumps"), others.split([*map(len, sizes)]), sizes):
            if len(own):
                scaled = (own * size[:, None]).numpy()
                yield summed(f"{name}: weigh the {source}", "part", source, scaled)
                yield each(f"{name}: add the {source}", result, result, len(biases), "x + part")
