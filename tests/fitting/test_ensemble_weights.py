import numpy as np
import pytest

from annlab.fitting.ensemble_weights import ensemble_weights, trusted


def test_a_network_that_interpolates_neither_wins_nor_loses_by_its_rounding():
    noise = np.random.default_rng(0).normal(size=40)
    errors = [np.outer([1, 3], noise), np.outer([1e-3, 1e3], noise)]
    leverages = [np.array([0.9, 0.9]), np.array([1.0, 1.0])]
    ordinary, interpolating = ensemble_weights(trusted(errors, leverages), leverages)
    assert interpolating[0] == pytest.approx(interpolating[1])
    assert 0.2 < ordinary.sum() < 0.8
