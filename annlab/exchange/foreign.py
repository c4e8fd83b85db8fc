"""The parts of a model, for a network that comes without its training rows."""

import numpy as np

from annlab.constraints.domain import Domain
from annlab.data.encoding import Encoding
from annlab.model.ensemble import Ensemble
from annlab.model.scaling import Scaling
from annlab.nn.architecture import Architecture
from annlab.nn.mlp import MLP


def default_names(letter: str, count: int) -> list[str]:
    """x1, x2, ... and y1, y2, ..., but y for a single target."""
    return ["y"] if (letter, count) == ("y", 1) else [f"{letter}{k + 1}" for k in range(count)]


def one_network(
    layers: list[np.ndarray],
    activations: list[str],
    inputs: Scaling,
    outputs: Scaling,
    first: int = 0,
) -> Ensemble:
    """Each layer is (inputs + 1, units), with the biases last. Its targets count from `first`."""
    sizes = (len(layers[0]) - 1, *(layer.shape[1] for layer in layers))
    weights = np.concatenate([layer.ravel() for layer in layers])[None]
    targets = tuple(range(first, first + sizes[-1]))
    family = MLP.of(Architecture(sizes, tuple(activations)))
    return Ensemble(family, weights, inputs, outputs, targets, np.ones(1))


def box(low: np.ndarray, high: np.ndarray, encoding: Encoding) -> Domain | None:
    """The domain that holds every row within the features' ranges; None if one is unknown."""
    if not np.isfinite([low, high]).all():
        return None
    middle = encoding.encode(encoding.decode((low + high)[None] / 2))
    scale = np.where(high > low, high - low, 1.0)
    no_bands = np.zeros((len(low), 0)), np.zeros((2, 0))
    return Domain(low, high, (), middle, float(np.sqrt(len(low))), scale, *no_bands)
