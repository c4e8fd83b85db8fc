"""Simulated errors, whose size may depend on the prediction."""

import numpy as np
import pytest
import torch

from annlab.model.calibration import Errors


@pytest.mark.parametrize("power", [1, 0, -0.5])
def test_intervals_cover_in_each_fifth_of_the_predictions(power):
    rng = np.random.default_rng(0)
    seen, new = np.exp(rng.uniform(0, 3, 600)), np.sort(np.exp(rng.uniform(0, 3, 20_000)))
    errors = Errors.of(np.abs(rng.normal(0, seen**power)), np.arange(len(seen)), seen)
    half = errors.multipliers(torch.from_numpy(new), 0.95).numpy()
    covered = (np.abs(rng.normal(0, new**power)) < half).reshape(5, -1).mean(axis=1)
    assert ((covered > 0.9) & (covered < 0.985)).all()


def test_the_same_errors_from_six_groups_give_a_wider_interval():
    rng = np.random.default_rng(0)
    ratios, predicted = np.abs(rng.normal(size=600)), rng.random(600)
    rows, groups = (Errors.of(ratios, np.arange(600) % k, predicted * 0) for k in (600, 6))
    assert groups.multiplier(0.95) / rows.multiplier(0.95) == pytest.approx(2.571 / 1.964, 1e-3)
