"""A quick version of benchmarks/design.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

study = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/design.py")))


def test_the_extremes_are_the_published_ones():
    assert study.FUNCTIONS["hartmann"].extremes[1] == pytest.approx(3.86278, abs=1e-4)
    assert study.FUNCTIONS["branin"].extremes[1] == pytest.approx(-0.397887, abs=1e-4)


@pytest.mark.parametrize("name", ["two_peaks", "hartmann", "blend", "bowl"])
def test_optimize_comes_close(name):
    regrets = [study.optimize_regret(study.FUNCTIONS[name], seed) for seed in range(3)]
    assert np.median(regrets) <= 0.02


def test_suggest_needs_under_half_of_the_random_experiments():
    function = study.FUNCTIONS["blend"]
    counts = [study.suggest_experiments(function, seed) for seed in range(3)]
    assert np.median(counts) <= function.random_experiments() / 2
