"""Starting weights. They are drawn by NumPy, so that a seed means the same on every device."""

from collections.abc import Callable
from math import isfinite

import numpy as np

from annlab.nn.architecture import Architecture
from annlab.settings.activations import ACTIVATIONS


def random_weights(architecture: Architecture, rng: np.random.Generator) -> np.ndarray:
    """(size,) normal weights that give each unit a pre-activation of about 0.7."""
    return np.concatenate(
        [rng.normal(0, 0.7 / inputs**0.5, inputs * units) for inputs, units in architecture.shapes]
    )


def nguyen_widrow(
    architecture: Architecture, uniform: Callable[[int], np.ndarray], input_range: np.ndarray
) -> np.ndarray:
    """(size,) weights that spread the units' active ranges over the inputs', as MATLAB does.

    `uniform(n)` draws n numbers in [0, 1), and `input_range` is (inputs, 2). Exactly `size`
    numbers are drawn if no layer is bounded; a bounded layer draws none for its biases.
    """
    layers = []
    for (width, units), name in zip(architecture.shapes, architecture.activations):
        inputs = width - 1
        weights = 2 * uniform(inputs * units).reshape(inputs, units) - 1
        start, end = ACTIVATIONS[name].active
        if isfinite(end - start):
            length = 0.7 * units ** (1 / inputs)
            weights *= length / np.linalg.norm(weights, axis=0)
            steps = np.linspace(-1, 1, units) if units > 1 else np.zeros(1)
            biases = length * steps * np.sign(weights[0]) * (end - start) / 2 + (start + end) / 2
            low, high = np.where(np.isfinite(input_range).all(), input_range, (-1.0, 1.0)).T
            weights *= (end - start) / np.where(high > low, high - low, 2.0)[:, None]
            biases -= (low + high) / 2 @ weights
        else:
            biases = 2 * uniform(units) - 1
        layers += [weights.ravel(), biases]
        input_range = np.tile(ACTIVATIONS[name].output, (units, 1))
    return np.concatenate(layers)
