from math import inf

import numpy as np
import pandas as pd
import pytest

from annlab.data.bounds import find_bounds

RNG = np.random.default_rng(0)
RISING = 45 + 27 * RNG.random((2, 80)).sum(axis=0)  # ends just under 100 by chance
REMOVAL = 100 * (1 - np.exp(-RNG.uniform(0.2, 5, 40)))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Swelling (%)", RISING, (0, inf)),
        ("Swelling (%)", np.linspace(20, 100, 200), (0, inf)),
        ("Porosity (%)", REMOVAL / 2, (0, inf)),
        ("Removal (%)", REMOVAL, (0, 100)),
        ("X", REMOVAL, (0, 100)),
        ("Conversion", [20, 45, 70, 88, 100, 100, np.nan], (0, 100)),
        ("Recovery (%)", REMOVAL + 2, (0, inf)),
        ("Change (%)", np.linspace(-5000, 50, 200), (-inf, inf)),
    ],
)
def test_the_numbers_decide_the_bounds_and_the_name_does_not(name, values, expected):
    assert find_bounds(pd.DataFrame({name: values}), "auto") == {name: expected}


@pytest.mark.parametrize(
    ("setting", "expected"),
    [("none", (-inf, inf)), ([None, 120], (-inf, 120)), ({"yield": [1, None]}, (1, inf))],
)
def test_a_setting_decides_instead(setting, expected):
    assert find_bounds(pd.DataFrame({"Yield (%)": REMOVAL}), setting) == {"Yield (%)": expected}
