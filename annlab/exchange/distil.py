"""An average of networks is too long to print, so one small network is fitted to it."""

from collections.abc import Mapping
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import torch

from annlab.constraints.moves import Moves
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.model.scaling import Scaling
from annlab.nn.architecture import Architecture
from annlab.nn.gaussian_process import GaussianProcess
from annlab.nn.initial import random_weights
from annlab.nn.mlp import MLP
from annlab.optim.cores import own_threads
from annlab.optim.modules import train_population
from annlab.optim.training import Stopping
from annlab.settings.errors import UserError
from annlab.settings.exchange import MOST_UNITS

SIZES = (2, 4, 6, 9, 13, 20)  # hidden units, tried in turn
POINTS = 3000  # to fit on; as many choose among the fits, and as many measure the cost
STARTS, EPOCHS = 3, 60
# An independent difference of 0.3 of the model's own error makes that error 4% larger.
OF_ERROR, OF_SPREAD = 0.3, 0.01


def is_printable(model: Model) -> bool:
    """Whether each target has only one member, and that no unit for each of many rows.

    Nor may it read marks of blanks, since a printed network is for complete rows.
    """
    if model.encoding.with_blanks("own").any() or model.weight_of(GaussianProcess).any():
        return False
    members = sum(np.count_nonzero(e.ensemble_weights) * len(e.targets) for e in model.ensembles)
    units = [
        len(biases)
        for e in model.ensembles
        if e.ensemble_weights.any() and not e.is_network
        for _, biases, _ in e.layers(0)
    ]
    return members == len(model.targets) and max(units, default=0) <= MOST_UNITS


def unseen_errors(metrics: Mapping[str, Any]) -> dict[str, float]:
    """Each target's headline RMSE, if the run was scored on rows that it did not see."""
    subset = metrics["headline"]
    errors = {name: scores[subset]["rmse"] for name, scores in metrics["targets"].items()}
    return {} if subset in ("train", "all") else {k: v for k, v in errors.items() if v is not None}


def printed(
    model: Model, hidden: int | None, errors: Mapping[str, float]
) -> tuple[Model, list[str]]:
    """The model that a paper prints: itself if it is short enough, and else what `distil` gives."""
    if hidden or not is_printable(model):
        small, notes = distil(model, hidden, errors)
    else:
        small, notes = for_complete_rows(model), []
    blanks = {n: c.blank for n, c in enumerate(model.encoding.inputs, 1) if c.blank}
    stand_ins = [
        f"Where input {number} does not apply, take {blank.typical:.12g}."
        if blank.meaning == "absent"
        else f"A blank of input {number} is 0."
        for number, blank in blanks.items()
        if blank.meaning in ("absent", "zero")
    ]
    needs = "The printed network needs a number for every input; it estimates no blanks."
    return small, notes + [" ".join([needs, *stand_ins])] * bool(blanks)


def for_complete_rows(model: Model) -> Model:
    """Without the estimates and marks of blanks, which are too long to print."""
    inputs = tuple(replace(column, blank=None) for column in model.encoding.inputs)
    expansion = replace(model.expansion, filling=None)
    return replace(model, encoding=replace(model.encoding, inputs=inputs), expansion=expansion)


def distil(
    model: Model, hidden: int | None, errors: Mapping[str, float]
) -> tuple[Model, list[str]]:
    """A model with one network for each target, and for each a sentence on what that costs.

    `errors` holds the targets' RMSE on unseen rows, where it is known. Without `hidden`, the
    network is the smallest that adds little to that error.
    """
    if model.domain is None:
        raise UserError("This model does not know its inputs' ranges. Leave out hidden=.")
    rng = np.random.default_rng(0)
    fitting, choosing, measuring = np.split(points_in(model, 3 * POINTS, rng), 3)
    # The small network gets the same known values and bounds, so it need not learn their corners.
    free = replace(model, known=(), bounds=np.full_like(model.bounds, np.inf) * [[-1], [1]])
    smooth = free.evaluate(fitting)
    plain = for_complete_rows(model)
    fitting = plain.expansion.array(fitting, plain.encoding)
    wanted, ensembles = model.evaluate(choosing), []
    for place, target in enumerate(model.targets):
        enough = max(OF_ERROR * errors.get(target, 0), OF_SPREAD * wanted[:, place].std())
        tried = []
        for units in [hidden] if hidden else SIZES:
            for each in _fitted(plain, place, units, fitting, smooth[:, [place]], rng):
                found = replace(plain, ensembles=[each]).evaluate(choosing)
                tried.append((_rms((found - wanted)[:, place]), each))
            gap, best = min(tried, key=lambda pair: pair[0])
            # Stop as well if the last two sizes did no better.
            if gap <= enough or all(gap < other for other, _ in tried[-2 * STARTS :]):
                break
        ensembles.append(best)
    small = replace(plain, ensembles=ensembles, calibration=None)
    gaps = (small.evaluate(measuring) - model.evaluate(measuring)).T
    return small, [
        _cost(
            target, f"{fitting.shape[1]}-{len(ensemble.layers(0)[0][1])}-1", gap, errors.get(target)
        )
        for target, ensemble, gap in zip(model.targets, ensembles, gaps)
    ]


def points_in(model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, features) in the domain: training rows, moved part of the way to other points."""
    domain, moves = model.domain, Moves.of(model)
    assert domain is not None
    free = np.concatenate([factor.free for factor in moves.factors])
    joint = moves.fractions | np.array([len(f.free) > 1 for f in moves.factors])[moves.owners]
    found = np.empty((0, len(joint)))
    reach = 1.0
    while len(found) < count:
        start, end = domain.anchors[rng.integers(len(domain.anchors), size=(2, count))]
        anywhere = rng.uniform(domain.low, domain.high, start.shape)
        end = np.where((rng.random((count, 1)) < 0.5) & ~joint, anywhere, end)
        # Inputs that constrain each other go the same part of the way, to stay among the rows.
        part = np.where(joint, rng.random((count, 1)), rng.random(start.shape) ** 0.3)
        aims = start + reach * rng.random((count, 1)) ** 0.5 * part * (end - start)
        points = moves.assign(start, {place: aims[:, place] for place in free})
        for factor in (factor for factor in moves.factors if factor.levels):
            changed = np.flatnonzero(rng.random(count) < reach / 2)
            points[np.ix_(changed, factor.indices)] = rng.choice(factor.states, len(changed))
        points = moves.obeying(points)
        defined = np.isfinite(model.expansion.array(points, model.encoding)).all(axis=1)
        found = np.vstack([found, points[domain.contains(points) & defined]])
        reach *= 0.8  # a thin domain is filled from nearer its rows
    return rng.permutation(found)[:count]


def _fitted(
    model: Model, target: int, units: int, x: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> list[Ensemble]:
    """A network from each of several starts, with the inputs scaled as the model mostly does."""
    serving = [ensemble for ensemble in model.ensembles if target in ensemble.targets]
    inputs = max(serving, key=lambda ensemble: ensemble.ensemble_weights.sum()).inputs
    inputs = Scaling(*(each[: x.shape[1]] for each in astuple(inputs)))  # without marks of blanks
    outputs = Scaling.standard(y, np.zeros(1), np.ones(1, bool))
    shape = Architecture((x.shape[1], units, 1), ("tanh", "linear"))
    starts = torch.tensor(np.stack([random_weights(shape, rng) for _ in range(STARTS)]))
    rows = inputs.apply(torch.tensor(x)), outputs.apply(torch.tensor(y))
    with own_threads():
        outcomes = train_population(shape, starts, *rows, Stopping(EPOCHS))
    return [
        Ensemble(MLP.of(shape), weights[None], inputs, outputs, (target,), np.ones(1))
        for weights in torch.cat([outcome.weights for outcome in outcomes]).numpy()
    ]


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _cost(target: str, shape: str, gaps: np.ndarray, error: float | None) -> str:
    sentence = (
        f"For {target}, one {shape} network was fitted to the model. On {len(gaps):,} other points "
        f"in the model's domain, they differ by {_rms(gaps):.3g} (RMS), and by at most "
        f"{np.abs(gaps).max():.3g}."
    )
    if error is None:
        return sentence
    return (
        f"{sentence} The model's RMSE on unseen rows is {error:.3g}, so expect about "
        f"{np.hypot(error, _rms(gaps)):.3g} from this network."
    )
