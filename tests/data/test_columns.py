import pytest

from annlab.data.columns import match_column, match_each
from annlab.settings.errors import UserError

COLUMNS = [
    "Temp./°C",
    "Strength (MPa)",
    "mass_mg",
    "mass_left_pct",
    "T (K)",
    "t (min)",
    "Dose, g/L",
]


@pytest.mark.parametrize(
    ("typed", "place"),
    [("temp", 0), ("STRENGTH", 1), ("strength_mpa", 1), ("mass", 2), ("Mass left", 3), ("T", 4),
     ("t", 5), ("dose", 6)],
)  # fmt: skip
def test_names_as_people_type_them(typed, place):
    assert match_column(typed, COLUMNS) == COLUMNS[place]


@pytest.mark.parametrize(
    ("typed", "words"),
    [("strenght", r"Did you mean 'Strength \(MPa\)'"), ("Strength (psi)", "Unknown column")],
)
def test_wrong_names(typed, words):
    with pytest.raises(UserError, match=words):
        match_column(typed, COLUMNS)


def test_no_guess_between_columns():
    with pytest.raises(UserError, match=r"'Weight \(mg\)' or 'Weight \(%\)'"):
        match_column("weight", ["Weight (mg)", "Weight (%)"])
    with pytest.raises(UserError, match="Unknown column 'w'"):
        match_each(["w", "w/c"], ["w/c", "other"])
