"""Importances that are read off the weights, and need no data: Garson's and Olden's."""

from collections.abc import Callable
from functools import reduce
from typing import cast

import numpy as np
import pandas as pd
import torch

from annlab.constraints.factors import Factor
from annlab.constraints.moves import Moves
from annlab.explain.study import Estimate, Importance, Study, around
from annlab.explain.tables import long_table, shares
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.nn.mlp import MLP
from annlab.settings.errors import UserError

Layers = list[np.ndarray]  # each (members, inputs, units), without the biases
TELLING = 0.05  # with less ensemble weight, the networks say nothing of the model


def garson(model: Model) -> pd.DataFrame:
    """Columns `target, input, value`: shares that sum to 1 for each target.

    Each hidden unit divides its |output weight| among its inputs by their |weights|. With more
    layers, each unit passes on what it received in the same way.
    """
    moves = Moves.of(model)
    return long_table(model.targets, {"input": moves.names}, value=garson_values(model, moves))


def olden(model: Model) -> pd.DataFrame:
    """Columns `target, input, value`: the signed sum, over all paths, of the weights' product.

    It is in the networks' scaled units. A category has no sign, and is given as positive.
    """
    moves = Moves.of(model)
    return long_table(model.targets, {"input": moves.names}, value=olden_values(model, moves))


def only_networks(model: Model) -> str:
    """Why these importances do not apply to a model; "" if they do."""
    if model.weight_of(MLP).all():
        return ""
    return (
        "Garson's and Olden's importances are read from a network's weights, so they do not "
        f"apply to {model.describe()}."
    )


def garson_values(model: Model, moves: Moves) -> np.ndarray:
    """(factors, targets)"""

    def of_members(layers: Layers) -> np.ndarray:
        first = [
            _contrast(factor, layers[0])
            if factor.levels
            else abs(layers[0][:, factor.indices]).sum(1)
            for factor in moves.factors
        ]
        sizes = [np.stack(first, axis=1), *map(np.abs, layers[1:])]
        return reduce(np.matmul, map(shares, sizes))

    return shares(_averaged(model, moves, of_members))


def olden_values(model: Model, moves: Moves) -> np.ndarray:
    """(factors, targets). Joint numbers add up, each with the sign of its slope on the first."""
    products = _averaged(model, moves, lambda layers: reduce(np.matmul, layers))
    return np.array(
        [
            _contrast(factor, products)
            if factor.levels
            else np.sign(factor.follow[0].round(12)) @ products[factor.indices]
            for factor in moves.factors
        ]
    )


def _contrast(factor: Factor, weights: np.ndarray) -> np.ndarray:
    """(..., features, units) -> (..., units) the root mean square difference of two levels.

    For two levels, this is the weight of the one input that would replace them. More levels do
    not make it larger.
    """
    if len(factor.levels) < 2:
        return np.zeros_like(weights[..., 0, :])
    states = factor.states - factor.states.min(axis=0)
    states = states / np.where(states.any(axis=0), states.max(axis=0), 1)
    return np.sqrt(2) * (states @ weights[..., factor.indices, :]).std(axis=-2, ddof=1)


def _averaged(model: Model, moves: Moves, of_members: Callable[[Layers], np.ndarray]) -> np.ndarray:
    """(entries, targets) the networks' weighted mean of their (members, entries, outputs)."""
    total: np.ndarray | float = 0.0
    if reason := only_networks(model):
        raise UserError(reason)
    for ensemble in model.part(MLP).ensembles:
        layers = cast(MLP, ensemble.family).architecture.layers(ensemble.module.weights)
        first, *others = (both[:, :-1].numpy() for both in layers)
        values = of_members([_chain(model, ensemble, moves.rows) @ first, *others])
        to_targets = np.eye(len(model.targets))[list(ensemble.targets)]
        total = total + np.tensordot(ensemble.ensemble_weights, values, 1) @ to_targets
    return np.asarray(total)


def _chain(model: Model, ensemble: Ensemble, rows: np.ndarray) -> np.ndarray:
    """(features, inputs) the median slope of each scaled input on each scaled feature.

    By it, the weights of a derived input count for the features that it is computed from.
    """
    count = len(model.encoding.numeric)
    chain = np.eye(count, len(ensemble.inputs.scale))
    if model.expansion.derived:
        if not len(rows):  # an imported model has none, so the middle of its scaling stands in
            middle = torch.zeros((1, chain.shape[1]), dtype=torch.float64)
            rows = ensemble.inputs.invert(middle)[:, :count].numpy()
        with torch.inference_mode(False), torch.enable_grad():
            features = torch.tensor(rows, requires_grad=True)
            inputs = model.expand(features)
            units = ensemble.inputs.slope(inputs.detach())
            for name in model.expansion.derived:
                place = model.expanded.slices[name].start
                (slopes,) = torch.autograd.grad(inputs[:, place].sum(), features, retain_graph=True)
                scaled = slopes * units[:, :count] / units[:, [place]]
                chain[:, place] = scaled.nanmedian(dim=0).values.nan_to_num(0).numpy()
    return chain


def _estimate(study: Study, values: Callable[[Model, Moves], np.ndarray]) -> Estimate:
    refitted = [values(model, study.moves) for model in study.refits.models]
    return around(values(study.model, study.moves), study.refits.variance(refitted))


def _garson(study: Study) -> Estimate:
    value, low, high = _estimate(study, garson_values)
    return value, low.clip(0), high.clip(0, 1)


def _olden(study: Study) -> Estimate:
    value, low, high = _estimate(study, olden_values)
    return value, np.where(study.moves.categories[:, None], low.clip(0), low), high


def _applies(run: Run) -> bool:
    return bool((run.model.weight_of(MLP) >= TELLING).all())


GARSON = Importance(
    _garson, "Garson", "Share (%)", "Garson's share of the networks' weights", 2, applies=_applies
)
OLDEN = Importance(
    _olden,
    "Olden",
    "Product of weights",
    "Olden's product of the networks' weights",
    1,
    True,
    _applies,
)
