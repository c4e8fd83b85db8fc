import pandas as pd
import pytest

from annlab.data.conform import conform
from annlab.data.encoding import Encoding, Input
from annlab.settings.errors import UserError

ENCODING = Encoding(
    (Input("Water (kg)"), Input("Metal", ("CO", "Co", "Fly ash")), Input("Kind", ("1", "2")))
)


def test_every_row_comes_back_with_its_reason():
    table = pd.DataFrame(
        {
            "kind": [2.0, 1.0, 2.0, 3.0, 1.0],
            "METAL": [" fly  ASH", "CO", "Co", "Zinc", None],
            "water": ["1,5", "<0.5", None, "2", "inf"],
        },
        index=[9, 9, 7, 6, 5],
    )
    x, reasons = conform(table, ENCODING)
    assert x.index.equals(table.index)
    assert x.iloc[0].to_dict() == {"Water (kg)": 1.5, "Metal": "Fly ash", "Kind": "2"}
    assert x["Metal"].iloc[1:3].tolist() == ["CO", "Co"]
    assert x.isna().sum(axis=1).tolist() == [0, 1, 1, 2, 2]
    assert list(reasons[:3]) == [
        "",
        "Water (kg) is '<0.5', not a finite number",
        "Water (kg) is empty",
    ]
    assert "'Zinc'" in reasons[3] and "Kind is '3'" in reasons[3]


def test_a_missing_column_or_another_unit_is_refused():
    with pytest.raises(UserError, match=r"Unknown column 'Water \(kg\)'"):
        conform(pd.DataFrame({"Water (lb)": [1], "Metal": "Co", "Kind": 1}), ENCODING)
