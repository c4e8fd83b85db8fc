from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from annlab.cli import import_
from annlab.model.file import load, save_model

RANGES = "role,name,min,max\ninput,pH,3,9\ninput,dose,0.1,2\ntarget,removal,12,98\n"
HIDDEN = "pH,0.41,-1.29,1.25\ndose,4.37,2.18,-0.86\nbias,1.93,-1.33,2.51\n"
OUTPUT = "removal,-0.82,0.11,0.14\nbias,1.0\n"
WEIGHTS = HIDDEN + OUTPUT
BY_UNIT = """\
Neuron,pH,dose,Bias,removal,Output bias
1,0.41,4.37,1.93,-0.82,1.0
2,-1.29,2.18,-1.33,0.11
3,1.25,-0.86,2.51,0.14
"""
ROW = [{"pH": 5, "dose": 0.7}]


def by_hand(low=-1, high=1, hidden=np.tanh):
    x = low + (high - low) * np.array([(5 - 3) / 6, (0.7 - 0.1) / 1.9])
    units = hidden(x @ [[0.41, -1.29, 1.25], [4.37, 2.18, -0.86]] + [1.93, -1.33, 2.51])
    return 12 + 86 * (units @ [-0.82, 0.11, 0.14] + 1 - low) / (high - low)


@pytest.fixture
def imported(annlab):
    def run(text, *arguments, status=0):
        Path("w.csv").write_text(text, "utf-8")
        printed = annlab("import", "input=w.csv", "output=run", *arguments, status=status)
        return printed if status else load("run")

    return run


@pytest.mark.parametrize("name", ["w.csv", "w.tsv", "w.xlsx"])
def test_exported_weights_come_back(annlab, single, name):
    save_model(single, Path("first"))
    annlab("export", "run=first", "format=weights", f"output={name}")
    annlab("import", f"input={name}", "output=second")
    again, rows = load("second"), single.encoding.decode(single.domain.anchors)
    assert again.simulated and again.targets == single.targets
    assert again.encoding.inputs[5] == single.encoding.inputs[5]
    np.testing.assert_array_equal(again.predict(rows.to_numpy()), single.predict(rows))
    np.testing.assert_array_equal(again.domain.high, single.domain.high)


def test_derived_inputs_come_back(annlab, derived):
    save_model(derived, Path("first"))
    annlab("export", "run=first", "format=weights", "output=out.csv")
    annlab("import", "input=out.csv", "output=second")
    again, rows = load("second"), derived.encoding.decode(derived.domain.anchors)
    np.testing.assert_array_equal(again.predict(rows.to_numpy()), derived.predict(rows))


def test_names_that_look_like_the_sheets_own_words_come_back(annlab, imported):
    first = imported(RANGES + WEIGHTS, "scaling=unit", "inputs=[bias,note]", "target=activation")
    annlab("export", "run=run", "output=out.csv")
    annlab("import", "input=out.csv", "output=again")
    row = [{"bias": 5, "note": 0.7}]
    assert load("again").predict(row) == first.predict(row)
    assert load("again").targets == ("activation",)


@pytest.mark.parametrize(
    "text",
    [
        RANGES + WEIGHTS,
        WEIGHTS + "\n" + RANGES,
        RANGES + "Input,1,2,3\n" + HIDDEN + ",removal\nN1,-0.82\nN2,0.11\nN3,0.14\nbias,1.0\n",
        RANGES + "\nTable 4. Weights\nNeuron,N1,N2,N3\n" + HIDDEN + "\nTable 5\n" + OUTPUT,
        (RANGES + WEIGHTS).replace(",", ";").replace(".", ",").replace("-", "−"),
        (RANGES + WEIGHTS).replace(",", "\t"),
        (RANGES + WEIGHTS).replace(",", " "),
        "," + (RANGES + WEIGHTS).replace("\n", "\n,"),
        RANGES + BY_UNIT,
        RANGES + BY_UNIT.replace(",Output bias", "").replace(",1.0\n", "\n") + "bias,,,,1.0\n",
    ],
)
def test_tables_as_people_type_them(imported, text):
    model = imported(text, "scaling=minmax")
    assert model.targets == ("removal",)
    assert model.predict(ROW) == pytest.approx(by_hand(), rel=1e-13)


TWO_UNITS = "pH,0.4,-1.3\ndose,4.4,2.2\nbias,1.9,-1.3\n"
TWO_TARGETS = "role,name\ntarget,removal\ntarget,toc\n"
BY_TARGET = "removal,-0.8,0.1\ntoc,0.5,0.3\nbias,1,2\n"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (TWO_TARGETS + TWO_UNITS + BY_TARGET, []),
        (TWO_UNITS + BY_TARGET, ["target=[removal,toc]"]),
        (TWO_TARGETS + TWO_UNITS + "unit 1,-0.8,0.5\nunit 2,0.1,0.3\nbias,1,2\n", []),
    ],
)
def test_a_square_output_layer_is_read_by_its_rows_names(imported, text, arguments):
    units = np.tanh(np.array([5, 0.7]) @ [[0.4, -1.3], [4.4, 2.2]] + [1.9, -1.3])
    model = imported(text, "scaling=none", *arguments)
    wanted = [units @ [-0.8, 0.1] + 1, units @ [0.5, 0.3] + 2]
    assert np.ravel(model.predict(ROW)) == pytest.approx(wanted)


def test_the_targets_rows_must_keep_their_order(imported):
    assert "same order" in imported(TWO_UNITS + BY_TARGET, "target=[toc,removal]", status=2)


def test_other_scalings_and_activations(imported):
    model = imported(RANGES + WEIGHTS, "scaling=[0.1,0.9]", "activation=logsig")
    assert model.predict(ROW) == pytest.approx(by_hand(0.1, 0.9, lambda n: 1 / (1 + np.exp(-n))))
    table = model.predict_table([*ROW, {"pH": 10, "dose": 1}, {"pH": 9, "dose": 2}])
    assert table["in_domain"].tolist() == [True, False, True]
    assert table["removal_lower"].isna().all()


def test_the_example_in_the_help_works(imported):
    example = import_.__doc__.split("\n\n")[4]
    assert imported(example, "scaling=minmax").predict(ROW) == pytest.approx(by_hand())


def test_weights_without_scaling_refuse_to_predict(annlab, imported):
    model = imported(WEIGHTS.replace("pH", "").replace("dose", "").replace("removal", ""))
    assert (model.encoding.names, model.targets) == (["x1", "x2"], ("y",))
    Path("new.csv").write_text("x1,x2\n1,2\n3,4\n")
    assert "scaling" in annlab("predict", "run=run", "input=new.csv", status=2)


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (RANGES + WEIGHTS, [], "scaling=minmax"),
        (WEIGHTS, ["scaling=unit"], "'pH' needs a min"),
        (WEIGHTS.replace("2.18", "2.I8"), [], "row 2 has '2.I8'"),
        (WEIGHTS.replace("0.41", ""), [], "row 1 has an empty cell"),
        (WEIGHTS.replace(",-0.86", ""), [], "row 2 has 2 numbers"),
        (WEIGHTS.replace(",0.14", ""), [], "has 3 units"),
        (WEIGHTS.replace("bias,1.0\n", ""), [], "no row called bias"),
        (HIDDEN, [], "only layer"),
        ("a,b\n1,2\n3,4\n", [], "bias"),
        (RANGES.replace("input,pH,3,9\n", "") + WEIGHTS, ["scaling=unit"], "lists 1"),
        (RANGES + WEIGHTS.replace("pH", "Dose"), ["scaling=unit"], "same order"),
        (RANGES.replace("3,9", "9,3") + WEIGHTS, ["scaling=unit"], "row 2"),
        (WEIGHTS, ["inputs=[a]"], "has 2"),
        (WEIGHTS, ["target=pH"], "called 'pH'"),
        (WEIGHTS, ["activation=tansg"], "tansig"),
        (WEIGHTS, ["network=net"], "does not apply"),
    ],
)
def test_mistakes_are_named_and_leave_no_folder(imported, text, arguments, words):
    assert words in imported(text, *arguments, status=2)
    assert not Path("run").exists()


def test_a_run_is_never_written_over(imported):
    imported(WEIGHTS)
    before = Path("run/model.safetensors").read_bytes()
    assert "already holds a run" in imported(WEIGHTS.replace("0.41", "0.5"), status=2)
    assert Path("run/model.safetensors").read_bytes() == before


# Tables 4 and 5 of the study of phenol's removal by a Fenton process, and the shares (%) that its
# Eq. 10 gives from them.
PHENOL = """\
phenol,-0.40796,1.2906,-1.2523,1.6452,-2.7691,1.4834,-0.34388,-3.1652,-1.6316,-2.9351
H2O2,4.3705,2.1813,-0.86459,2.6222,1.5193,-2.8122,2.2421,0.47327,-2.3254,-3.2886
catalyst,-0.80785,-3.7103,2.1372,-3.2521,4.7338,-1.1942,2.8819,2.1722,-2.306,-3.6056
Fe2+,-0.81306,-3.5148,-2.5857,-2.3766,2.1828,5.6628,-6.3257,0.78139,-4.8593,-2.7868
time,-0.80989,-3.6098,-2.1892,-2.7754,3.3289,4.08733,-5.8867,1.4577,-3.7122,-3.011
bias,1.9282,-1.3316,2.5132,-1.2361,-2.8601,0.56584,1.2038,-2.2529,3.9863,2.249
conversion,-0.82118,0.10765,0.1383,0.44851,-0.04487,0.27667,-0.07889,0.10876,0.1533,0.67654
bias,1.0029
"""
TOC = """\
phenol,0.49664,-3.4066,-1.8139,2.1911,4.2199,0.8811,2.3809,-1.7433,1.996,-3.2118
H2O2,4.8311,-3.8146,-2.6098,3.45661,-1.9155,3.25782,-2.6148,2.0078,0.96543,1.3433
catalyst,-0.84554,-1.73443,1.6905,1.7555,3.1096,-1.9576,0.8511,-3.5744,2.0447,-3.2319
Fe2+,0.3287,1.1877,-3.0211,-1.5307,-2.7966,-1.37557,-0.29791,-1.1433,1.49887,2.6487
time,2.0382,-1.5806,2.7365,-1.4677,-2.9001,0.78076,1.4311,-2.4719,4.1055,2.4249
bias,-2.1066,3.191,-0.59987,1.6766,1.2266,1.81887,3.8832,2.2366,-2.5796,1.4298
TOC,-0.73409,-0.09307,-0.1198,-0.39833,-0.1055,0.07012,0.05876,0.0081,0.1055,0.39699
bias,1.0033
"""


@pytest.mark.parametrize(
    ("text", "shares"),
    [(PHENOL, [12.52, 30.09, 18.43, 19.69, 19.28]), (TOC, [16.65, 34.36, 16.20, 12.35, 20.44])],
    ids=["phenol", "TOC"],
)
def test_published_weights_give_their_garson_shares(annlab, imported, text, shares):
    names = imported(text).encoding.names
    annlab("explain", "run=run")
    found = pd.read_csv("run/importance.csv").set_index(["method", "input"])["value"]
    assert (100 * found["garson"][names]).tolist() == pytest.approx(shares, abs=0.0051)
