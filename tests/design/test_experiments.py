from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.integrate import quad
from scipy.spatial.distance import pdist
from scipy.stats import norm

from annlab.design import suggest
from annlab.design.experiments import after_measuring
from annlab.design.improvement import log_improvement
from annlab.settings.errors import UserError


@pytest.mark.parametrize("gain", [-40.0, -6.0, -2.0, -1.0, 0.0, 5.0])
def test_expected_improvement_is_the_integral(gain):
    peak = norm.logpdf(max(gain, 0), gain, 2)  # taken out, or the integral would underflow
    integral, _ = quad(lambda y: y * np.exp(norm.logpdf(y, gain, 2) - peak), 0, 30)
    found = log_improvement(*torch.tensor([gain, 2.0], dtype=torch.float64))
    assert float(found) == pytest.approx(np.log(integral) + peak, abs=1e-7)


def test_a_measurement_conditions_the_covariance():
    errors, noise = torch.tensor(np.random.default_rng(0).normal(size=(2, 5, 9))), [0.3, 2.0]
    updated = after_measuring(errors, 3, errors.new_tensor(noise))
    for before, after, variance in zip(errors @ errors.mT, updated @ updated.mT, noise):
        expected = before - torch.outer(before[3], before[3]) / (before[3, 3] + variance)
        torch.testing.assert_close(after, expected)


def test_without_a_goal_it_goes_where_the_model_knows_least(corner):
    found = suggest(corner, 6)
    first = corner.encoding.encode(found)[:1]
    others = np.random.default_rng(0).uniform(corner.domain.low, corner.domain.high, (2000, 2))
    doubts = corner.moments(torch.tensor(np.vstack([first, others])))[1]
    assert doubts.argmax() == 0
    assert len(found) == 6 and pdist(found[["a", "b"]], "chebyshev").min() > 0.07


def test_leaves_the_domain_unless_told(corner):
    assert not suggest(corner, 1, maximize="a", fix={"b": 0.9})["in_domain"][0]
    assert suggest(corner, 4, maximize="y", extrapolate=False)["in_domain"].all()


@pytest.mark.parametrize("goal", [{"maximize": "strength"}, {"maximize": "fibre"}, {}])
def test_keeps_to_limits_and_levels(mixes, goal):
    found = suggest(mixes, 5, **goal, at_most={"cost": 90}, fix={"shape": "flat"})
    assert len(found.drop_duplicates(mixes.encoding.names)) == 5
    assert (found["cost_upper"] <= 90).all()
    assert set(found["age"]) <= {7, 28, 90} and set(found["shape"]) == {"flat"}


def test_a_value_to_hit_draws_experiments_to_it(corner):
    np.testing.assert_allclose(suggest(corner, 3, hit={"y": 0.8})["y_predicted"], 0.8, atol=0.05)


def test_untried_combinations_come_first_and_may_run_out(fit):
    a, b = np.tile([[1, 1, 1, 2, 2, 2, 3, 3], [1, 2, 3, 1, 2, 3, 1, 2]], 3)
    model = fit({"a": a, "b": b}, {"y": a - b + np.linspace(0, 0.1, 24)}, "none", hidden=2)
    found = suggest(model, 12, maximize="y", continuous="none")
    assert found[["a", "b"]].iloc[0].tolist() == [3, 3]
    assert len(found) == 9 and "Only 9" in found.attrs["notes"][-1]


def test_an_imported_model_cannot_suggest(corner):
    bare = replace(corner, ensembles=[replace(e, draws=None) for e in corner.ensembles])
    with pytest.raises(UserError, match="cannot choose experiments"):
        suggest(bare, 3)
