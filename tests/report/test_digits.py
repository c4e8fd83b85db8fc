import pytest

from annlab.report.digits import even, even_apart, even_fits
from annlab.report.labels import fixed, stated


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (even([1.6921, 5.563, 16.73, -0.001, None], 3, 5.563), "1.69 5.56 16.73 0.00 –"),
        (even([9.996, 1.0]), "10.0 1.0"),
        (even([2.5e-9, 0, 1.234e-8]), "2.50×10⁻⁹ 0 1.23×10⁻⁸"),
        (even([79.94, 1e-15], 3, 1e-15), "79.9 0.0"),
        (even_apart([540, 0.35, 7]), "540.00 0.35 7.00"),
        (even_apart([1234.5, 0.01234]), "1234.5000 0.0123"),
        (even_fits([0.99999, 0.889, -0.004], 0.889), "> 0.999 0.889 −0.004"),
        (even_fits([0.99993, 1.0], 0.99993), "0.99993 1.00000"),
    ],
)
def test_a_column_has_even_decimals(cells, expected):
    assert " ".join(cells).split() == expected.split()


def test_a_fit_shows_how_far_it_is_from_one():
    assert [*map(fixed, (0.88903, 0.9994, 0.9999981))] == ["0.889", "0.9994", "0.999998"]


def test_a_unit_is_said_once():
    assert stated("Current (mA/cm2)", 20, "Current (mA/cm2)") == "Current (mA/cm2) 20"
    assert stated("age_days", 28, "age").split() == ["age", "28", "d"]
