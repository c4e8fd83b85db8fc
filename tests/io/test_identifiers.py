import pandas as pd
import pytest

from annlab.io.identifiers import is_identifier

COUNTED, MEASURED, TEXT = [1, 2, 3, 4], [0.5, 1.25, 3.1, 8.0], ["A1", "A1", "B2", "C3"]


@pytest.mark.parametrize("values", [COUNTED, TEXT, [1.0, 1.0, None, 2.0]])
@pytest.mark.parametrize(
    "name",
    [
        *("source_id", "Run", "Sample ID", "Mix No.", "Experiment", "hull_id", "SampleID", "ID"),
        *("RUNID", "Test #", "Sr. No.", "StdOrder", "Soil sample no", "Source", "Unnamed: 0"),
    ],
)
def test_labels(name, values):
    assert is_identifier(pd.Series(values, name=name))


@pytest.mark.parametrize("values", [COUNTED, MEASURED])
@pytest.mark.parametrize(
    "name",
    [
        *("run time", "acid", "batch size", "Reynolds number", "Lipid", "Sr", "Sample (mg)"),
        *("Pipe ID", "ID (mm)", "cycle number", "orientation_code", "Refractive index", "Mix %"),
        *("Number of runs", "Acid No.", "NO (ppm)", "", 3),
    ],
)
def test_quantities(name, values):
    assert not is_identifier(pd.Series(values, name=name))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("No.", COUNTED, True),
        ("NO", [120, 37, 410, 88], False),
        ("Reference", MEASURED, False),
        ("Batch", [50, 100, 200], False),
        ("Mix No.", [1.1, 1.2, 2.1], True),
        ("Source", ["river", "well"], False),
        ("Sample type", TEXT, False),
        ("Run", [None, None], False),
    ],
)
def test_values_decide_where_the_name_cannot(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) is expected
