"""The names of the activations, and the ranges that scaling and initial weights need."""

from math import inf
from typing import NamedTuple

from annlab.settings.errors import unknown


class Activation(NamedTuple):
    matlab: str
    active: tuple[float, float]  # the inputs over which the output changes
    output: tuple[float, float]


ACTIVATIONS = {
    "tanh": Activation("tansig", (-2, 2), (-1, 1)),
    "sigmoid": Activation("logsig", (-4, 4), (0, 1)),
    "linear": Activation("purelin", (-inf, inf), (-inf, inf)),
    "relu": Activation("poslin", (0, inf), (0, inf)),
    "satlin": Activation("satlin", (0, 1), (0, 1)),
    "satlins": Activation("satlins", (-1, 1), (-1, 1)),
    "gaussian": Activation("radbas", (-2, 2), (0, 1)),
    # With these a quadratic and a Gaussian process are written as networks.
    "square": Activation("square", (-inf, inf), (0, inf)),
}


def activation_name(name: str) -> str:
    """Our name for an activation that is given by ours or by MATLAB's."""
    names = {ours: ours for ours in ACTIVATIONS} | {a.matlab: n for n, a in ACTIVATIONS.items()}
    if name not in names:
        raise unknown("activation", name, names)
    return names[name]
