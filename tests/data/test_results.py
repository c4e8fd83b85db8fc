import pytest

from annlab.data.results import companions


@pytest.mark.parametrize(
    ("target", "name", "comes_from_it"),
    [
        ("Actual", "Predicted value", True),
        ("Actual", "Residual", True),
        ("Experimental yield (%)", "Predicted yield (%)", True),
        ("strength_mpa", "strength_mpa_upper", True),
        ("Strength (MPa)", "Strength SD", True),
        ("Strength (MPa)", "ln strength", True),
        ("Mass/%", "DTG/(%/min)", True),
        ("Weight (%)", "Deriv. Weight (%/°C)", True),
        ("Removal", "Residual chlorine", False),
        ("Strength (MPa)", "SD", False),
        ("Strength 28 d", "Strength 7 d", False),
        ("log yield", "log dose", False),
    ],
)
def test_names_that_come_from_a_target(target, name, comes_from_it):
    assert bool(companions([name, "dose", target], [target])) == comes_from_it


def test_a_bare_sd_after_the_target_is_its_own():
    assert companions(["dose", "y", "SD"], ["y"]) == {"SD": "y"}
