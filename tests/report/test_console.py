import numpy as np
import pandas as pd
import pytest

from annlab.report.console import describe_ranking, shown


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (1293.2, ".3g", "1293"),
        (999.7, ".3g", "1000"),
        (-150.2, ".2g", "-150"),
        (0.00047, ".2g", "0.00047"),
        (2.5e7, ".4g", "2.500e+07"),
        (250_000, ",", "250,000"),
        (None, ".4g", "-"),
    ],
)
def test_only_extreme_scores_have_an_exponent(value, form, text):
    assert shown(value, form) == text


def test_a_ranking_lines_up_and_leaves_out_an_unknown_interval():
    ranked = pd.DataFrame(
        {"target": "y", "method": "pearson", "input": ["water", "pH"], "value": [0.9, -0.125]}
    ).assign(low=[0.8, np.nan], high=[0.95, np.nan])
    assert describe_ranking(ranked).splitlines() == [
        "y, by Pearson's r, with 95% intervals:",
        "  water     0.9  (0.8 to 0.95)",
        "  pH     -0.125",
    ]
