"""Random numbers that are the same on every platform and with every version of NumPy."""

from random import Random
from statistics import NormalDist

import numpy as np


def uniform(random: Random, count: int) -> np.ndarray:
    """Python promises that `random()` keeps its stream for a seed; NumPy's Generator does not."""
    return np.array([random.random() for _ in range(count)])


def normal(random: Random, count: int) -> np.ndarray:
    return np.array([NormalDist().inv_cdf(share) for share in uniform(random, count)])
