"""Simulated designs, and their response surfaces without any training."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.data.encoding import Encoding
from annlab.data.frames import dataset_from_frames
from annlab.model.model import Model
from annlab.model.surfaces import response_surfaces


@pytest.fixture
def analysed():
    def run(x, y, alpha=None, **settings):
        dataset = dataset_from_frames(x, pd.DataFrame({"y": y}), **settings)
        blank = Model(Encoding.of(dataset.x), ("y",), [], np.array([[-np.inf], [np.inf]]))
        return response_surfaces(blank, dataset, alpha)["y"]

    return run


@pytest.fixture
def composite():
    """Three factors in coded units, in three blocks, and a noisy dome in which b * c is absent."""
    cube, axes = np.array([*product([-1, 1], repeat=3)]), 1.682 * np.eye(3)
    x = pd.DataFrame(np.vstack([cube, axes, -axes, np.zeros((6, 3))]), columns=list("abc"))
    blocks = np.array([*(1 + (cube.prod(axis=1) > 0)), *[3] * 6, 1, 1, 2, 2, 3, 3])
    y = x.eval("60 + 4 * a - 3 * c + 2 * a * b - 5 * a**2 - 4 * b**2 - 3 * c**2")
    return x, y + np.random.default_rng(0).normal(0, 0.5, len(x)), blocks
