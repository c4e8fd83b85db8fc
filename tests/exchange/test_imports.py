import pytest

import annlab

KNOWN = """\
known value,removal = 0 where dose = 0,0.1
role,name,min,max
input,pH,3,9
input,dose,0.1,2
target,removal,12,98
pH,0.41,-1.29
dose,4.37,2.18
bias,1.93,-1.33
removal,-0.82,0.11
bias,1.0
"""


@pytest.mark.parametrize("names", [{"target": "yield"}, {"inputs": ["acidity", "amount"]}])
def test_other_names_cannot_part_a_network_from_its_formulas(tmp_path, names):
    (path := tmp_path / "w.csv").write_text(KNOWN)
    with pytest.raises(annlab.UserError, match="its own names"):
        annlab.import_model(path, scaling="minmax", **names)
    model = annlab.import_model(path, scaling="minmax", target="removal")
    assert model.predict({"pH": 5, "dose": 0}) == 0
