import numpy as np
import pytest

from annlab.fitting.samples import knees


@pytest.mark.parametrize(
    ("levels", "warped"),
    [
        ([1, 2, 5, 10, 20, 50, 100], True),
        ([1, 2, 5, 50, 100], True),  # as a fold leaves them
        ([0, 0.01, 0.1, 1], True),
        ([0, 5, 10, 15, 30], False),
        (np.linspace(0, 3, 50) ** 2, False),  # skewed, but without a gap
    ],
)
def test_an_input_stepped_by_ratios_is_warped_in_the_unwarped_kind(levels, warped):
    column = np.repeat(np.array(levels, float), 20)[:, None]
    assert knees(column, "skewed")[0] > 0
    assert (knees(column, "spaced")[0] > 0) == warped
