import re
from dataclasses import replace

import numpy as np
import pytest

from annlab.exchange.distil import distil, is_printable, points_in


def test_points_are_new_and_in_the_domain(varied):
    points = points_in(varied, 1000, np.random.default_rng(0))
    assert len(np.unique(points, axis=0)) > 980 and varied.domain.contains(points).all()
    assert set(points[:, 5:].sum(axis=1)) == {1} and points[:, 5:].any(axis=0).all()


def test_the_stated_cost_is_found_again_on_other_points(varied):
    small, costs = distil(varied, 2, {varied.targets[1]: 0.5})
    assert is_printable(small) and not is_printable(varied)
    points = points_in(varied, 3000, np.random.default_rng(9))
    wanted = varied.evaluate(points)
    gaps = np.sqrt(np.mean((small.evaluate(points) - wanted) ** 2, axis=0))
    stated = [float(re.search(r"differ by (\S+)", cost)[1]) for cost in costs]
    assert stated == pytest.approx(gaps, rel=0.15)
    assert (gaps < 0.7 * wanted.std(axis=0)).all()
    assert ["unseen" in cost for cost in costs] == [False, True]


def test_the_network_is_no_larger_than_the_models_error_calls_for(varied):
    one = replace(
        varied, targets=("y",), ensembles=[varied.ensembles[-2]], bounds=np.array([[-99.0], [99.0]])
    )
    small, _ = distil(one, None, {})  # an average of linear networks
    assert small.ensembles[0].family.architecture.sizes[1] == 2


def test_points_spread_along_a_formula(computed):
    points = points_in(computed, 500, np.random.default_rng(0))
    np.testing.assert_allclose(points[:, 4], 100 * points[:, 0] / points[:, :2].sum(1), atol=0.051)
