import shlex

import pytest

from annlab.io.columns import as_list, match_column, match_each, setting_line
from annlab.io.read import read_rows
from annlab.settings.errors import UserError
from annlab.settings.values import read_value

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


@pytest.mark.parametrize(
    "names",
    [["Age"], ["y (psi)"], ["w/c, wet", "Young's E", "1.50", "NO", "true", "a:b", "[x]", "T (°C)"]],
)
def test_a_printed_setting_reads_back(names):
    line = setting_line("ignore", names)
    assert not line.startswith("'")  # cmd.exe would keep single quotes as text
    (argument,) = shlex.split(line)
    assert as_list(read_value(argument.removeprefix("dataset.ignore="))) == names


@pytest.mark.parametrize("name", ["dose", 28])
def test_one_name_for_the_columns_needs_no_list(tmp_path, name):
    (path := tmp_path / "one.csv").write_text("1.5\n2.5\n4.5\n")
    assert read_rows(path, columns=name).table.to_dict("list") == {str(name): [1.5, 2.5, 4.5]}
