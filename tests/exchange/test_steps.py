import pytest

from annlab.exchange.operations import Share
from annlab.exchange.steps import ACTIVATION_FORMULAS, steps_of
from annlab.nn.architecture import FUNCTIONS


def test_every_activation_has_a_formula():
    assert set(ACTIVATION_FORMULAS) == set(FUNCTIONS)


def test_a_network_without_a_share_is_left_out(varied):
    shares = [step.share for step in steps_of(varied) if isinstance(step, Share)]
    assert len(shares) == sum(len(each.ensemble_weights) for each in varied.ensembles) - 1
    assert sum(shares) == pytest.approx(1.5)
