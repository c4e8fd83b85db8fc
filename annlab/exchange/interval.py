"""`Model.band` as steps. Besides `total` they leave `low`, `high` and `unsure`.

`unsure` is above zero where the steps cannot give the interval: the variance that an estimated
blank adds needs the model to be evaluated again, at points that depend on the row's other blanks.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from annlab.constraints.knowledge import base_and_gate
from annlab.exchange.blanks import gap_steps
from annlab.exchange.operations import Column, Distance, Layer, Share, Step, each, summed
from annlab.exchange.process import process_variance
from annlab.exchange.steps import average_steps, bound_steps, known_steps, layer_steps, steps_of
from annlab.model.average import CLOSING
from annlab.model.calibration import Errors, Experiments
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.nn.family import NUDGE
from annlab.nn.gaussian_process import GaussianProcess

LEVEL = 0.95


def interval_steps(model: Model, most: float = np.inf, named: bool = False) -> list[Step]:
    """Or just `steps_of`, if the model has no intervals or they take more than `most` numbers.

    With `named`, a variable of that name says whether a row's label is that of a known experiment
    (1), of another (-1), or is not given (0).
    """
    calibration, count = model.calibration, len(model.targets)
    if calibration is None or not model.has_moments:
        return steps_of(model)
    middle = np.zeros(count)  # squares are taken about it, so that they lose no digits
    for ensemble in model.ensembles:
        zeros = torch.zeros(len(ensemble.targets), dtype=torch.float64)
        middle[list(ensemble.targets)] = ensemble.outputs.invert(zeros).numpy()
    members, inputs = average_steps(model, partial(_variances, middle))
    centred = "max(x - (total - middle) * (total - middle), 0)"
    steps = [
        *(each("Start a variance", name, "total", count, "0 * x") for name in ("spread", "noise")),
        *members,
        each("The variance about the average", "spread", "spread", count, centred, middle=middle),
        *known_steps(model, inputs),
        *bound_steps(model),
        *_closing(model, inputs),
        *_multipliers(calibration.new, "half"),
    ]
    if (seen := calibration.experiments) and (len(seen.indices) or (named and seen.column)):
        steps += [*_seen(seen, model, named), *_multipliers(calibration.known, "within")]
        title = "Choose between a new experiment and a known one"
        steps.append(each(title, "half", "half", count, "x * (1 - seen) + within * seen"))
    steps.append(each("Half the interval", "half", "half", count, "x * sqrt(spread + noise)"))
    for end, sign in (("low", "-"), ("high", "+")):
        steps.append(each(f"The interval's {end} end", end, "total", count, f"x {sign} half"))
        steps += bound_steps(model, end)
    steps += [*_outliers(model), *_unsure(model)]
    numbers = sum(step.weights.size for step in steps if isinstance(step, Layer))
    return steps if numbers <= most else steps_of(model)


def has_interval(steps: list[Step]) -> bool:
    return steps[-1].result == "unsure"


def _variances(middle: np.ndarray, ensemble: Ensemble, member: int, name: str) -> Iterator[Step]:
    """The member's shares of `spread` and of `noise`, as in `Model.moments`."""
    assert ensemble.noise is not None
    is_process = isinstance(ensemble.family, GaussianProcess)
    yield from (process_variance if is_process else _member_variance)(ensemble, member, name)
    scaling, columns = ensemble.outputs, np.array(ensemble.targets)
    weight, width = float(ensemble.ensemble_weights[member]), len(columns)
    level = scaling.scale**2 * np.where(scaling.knee > 0, scaling.knee**2, 1)
    terms = {"level": level, "rise": scaling.scale**2 * (scaling.knee > 0)}
    title = f"{name}: the squared slope of its scaling"
    yield each(title, "slope", "value", width, "level + rise * x * x", **terms)
    formula = "(x - middle) * (x - middle) + slope * epistemic"
    yield each(f"{name}: its error", "part", "value", width, formula, middle=middle[columns])
    yield Share(f"{name}: add its share", "spread", "part", columns, weight)
    yield each(
        f"{name}: its noise", "part", "slope", width, "x * scatter", scatter=ensemble.noise**2
    )
    yield Share(f"{name}: add its share", "noise", "part", columns, weight)


def _member_variance(ensemble: Ensemble, member: int, name: str) -> Iterator[Step]:
    """The variance of `signal`, from copies of the member that are nudged along its draws."""
    assert ensemble.draws is not None
    draws = ensemble.draws[member].astype(float)
    nudge = NUDGE / float(np.abs(draws).max().clip(1e-100, 1))
    nudged = replace(ensemble, weights=ensemble.weights[member] + nudge * draws)
    square = f"(x - signal) * (x - signal) * {nudge**-2 / len(draws)!r}"
    for draw in range(len(draws)):
        title, formula = f"{name}, draw {draw + 1}", "epistemic + " * bool(draw) + square
        yield from layer_steps(nudged, draw, title, "change")
        yield each(f"{title}: its change", "epistemic", "change", len(ensemble.targets), formula)


def _closing(model: Model, inputs: str) -> Iterator[Step]:
    """Both variances vanish at a known value."""
    count, places = len(model.targets), model.expanded.slices
    for place, target in enumerate(model.targets):
        if known := [value for value in model.known if value.target == target]:
            _, gate = base_and_gate(known)
            reads = {name: (inputs, places[name].start) for name in gate.names}
            yield each("Open the gates", "gate", "total", count, "0 * x + 1")
            yield Column("A known value's gate", "gate", "gate", place, target, gate, reads)
            yield each("Close the model's error", "spread", "spread", count, "x * gate * gate")
            shut = np.where(np.arange(count) == place, 1 / CLOSING, 100)
            yield each("The noise's gate", "gate", "gate", count, "tanh(x * shut)", shut=shut)
            yield each("Close the noise", "noise", "noise", count, "x * gate * gate")


def _multipliers(errors: list[Errors], result: str) -> Iterator[Step]:
    """`Errors.multipliers` of each target, at its `total`."""
    ramps = [
        (place, start, end - start, step)
        for place, own in enumerate(errors)
        if own.knots is not None and own.steps is not None
        for start, end, step in zip(own.knots, own.knots[1:], own.steps)
    ]
    places, starts, lengths, rises = np.array(ramps or [(0, 0, 1, 0)], float).T
    picks = np.eye(len(errors))[:, places.astype(int)]
    sizes = np.nan_to_num([own.multiplier(LEVEL) for own in errors])
    yield Layer("Place the prediction", result, "total", picks / lengths, -starts / lengths)
    yield each("Among the knots of the errors", result, result, len(starts), "min(max(x, 0), 1)")
    yield summed("The log of the errors' size there", result, result, (picks * rises).T)
    title = "The deviations that the interval spans"
    yield each(title, result, result, len(errors), "usual * exp(x)", usual=sizes)


def _seen(experiments: Experiments, model: Model, named: bool) -> Iterator[Step]:
    """`Experiments.known`, as `seen` for each target."""
    if len(experiments.indices):
        settings = np.unique(experiments.settings, axis=0).T
        picks = np.eye(len(model.encoding.numeric))[:, experiments.indices]
        stretch = 1e7 / np.abs(settings).max(axis=1).clip(1e-100)  # it compares in float32
        yield summed("The experiment's settings", "seen", "features", picks)
        yield Distance("Distances from the known experiments", "seen", "seen", settings, stretch)
        yield each("Find the same", "seen", "seen", settings.shape[1], "1 + sign(1 - x)")
        yield summed("Count them", "seen", "seen", np.ones((settings.shape[1], 1)))
    formula = "sign(x)" if not named else "max(min(x, 1) + named, 0)"
    source = "seen" if len(experiments.indices) else "named"
    yield each("Is it a known experiment?", "seen", source, 1, f"min({formula}, 1)")
    yield summed("For each target", "seen", "seen", np.ones((1, len(model.targets))))


def _outliers(model: Model) -> Iterator[Step]:
    """Near one, the interval reaches its measurement."""
    count, width = len(model.targets), len(model.encoding.numeric)
    for outlier in model.outliers:
        below, above = outlier.reach.clip(max=1e300)
        box = {"at": outlier.features, "below": below, "above": above}
        inside = "max(min(sign(below - (at - x)), sign(above - (x - at))), 0)"
        own = np.tile(np.array(model.targets) == outlier.target, (width, 1)).astype(float)
        yield each("The inputs that are near an outlier", "near", "features", width, inside, **box)
        yield Layer("Count them", "near", "near", own, np.full(count, 1.0 - width))
        for end, function in (("low", "min"), ("high", "max")):
            formula = f"x + max(near, 0) * {function}(measured - x, 0)"
            yield each("Reach it", end, end, count, formula, measured=outlier.measured)


def _unsure(model: Model) -> Iterator[Step]:
    assert model.calibration is not None
    encoding, count = model.encoding, len(model.targets)
    empty = np.array([not len(errors.ratios) for errors in model.calibration.new], float)
    if np.isfinite(encoding.codes).any():
        yield from gap_steps(encoding)
        yield Layer("Count them", "unsure", "gaps", np.ones((len(encoding.codes), count)), empty)
    else:
        yield each("Targets with no interval", "unsure", "total", count, "0 * x + none", none=empty)
