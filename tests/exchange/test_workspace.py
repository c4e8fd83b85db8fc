import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from annlab.model.file import load

FIRST, SECOND = np.array([[0.5, -1.0], [2.0, 0.25], [-1.5, 1.0]]), np.array([[1.0, -2.0, 0.5]])


def cells(*rows):
    array = np.empty((len(rows), len(rows[0])), object)
    for place in np.ndindex(array.shape):
        array[place] = rows[place[0]][place[1]]
    return array


def network(**changes):
    """A 3-3-1 network as MATLAB lays it out. Its second input is constant."""
    link, none = {"delays": 0, "weightFcn": "dotprod"}, np.zeros((0, 0))
    entry = {
        "size": 3,
        "range": np.array([[0.0, 4], [7, 7], [10, 30]]),
        "processFcns": cells(["removeconstantrows", changes.pop("step", "mapminmax")]),
        "processSettings": cells(
            [{"keep": [1, 3]}, {"xoffset": [0, 10], "gain": [0.5, 0.1], "ymin": -1}]
        ),
    }
    outlet = {
        "size": 1,
        "range": np.array([[0.0, 100]]),
        "processFcns": cells(["mapstd"]),
        "processSettings": cells([{"xoffset": 50, "gain": 0.125, "ymean": 0}]),
    }
    names = changes.pop("transfer", "logsig"), "purelin"
    return {
        "inputs": cells([entry]),
        "outputs": cells([none, outlet]),
        "layers": cells(*([{"transferFcn": name, "netInputFcn": "netsum"}] for name in names)),
        "inputConnect": [[1], [0]],
        "layerConnect": [[0, 0], [1, 0]],
        "outputConnect": [[0, 1]],
        "biasConnect": [[1], [0]],
        "inputWeights": cells([link | {"delays": changes.pop("delays", 0)}], [none]),
        "layerWeights": cells([none, none], [link, none]),
        "IW": cells([FIRST], [none]),
        "LW": cells([none, none], [SECOND, none]),
        "b": cells([np.array([[0.1], [0.2], [0.3]])], [none]),
    } | changes


def test_a_saved_fitnet_gives_matlabs_own_outputs(annlab, reference):
    annlab("import", f"input={reference / 'matlab/chemical_workspace.mat'}", "output=run")
    model, wrote = load("run"), json.loads((reference / "matlab/chemical_run.json").read_text())
    assert (model.encoding.names[-1], model.targets) == ("x8", ("y",))
    np.testing.assert_allclose(model.predict(np.array(wrote["x"])), wrote["y"], rtol=0, atol=1e-10)
    assert model.domain.contains(np.array(wrote["x"])).all()


def test_processing_steps_are_folded_in_and_names_are_given(annlab):
    savemat("net.mat", {"results": {"Network": network()}})
    annlab("import", "input=net.mat", "output=run", "inputs=[a,b,T (°C)]", "target=yield")
    hidden = 1 / (1 + np.exp(-(FIRST @ [3 * 0.5 - 1, 2 * 0.1 - 1] + [0.1, 0.2, 0.3])))
    table = load("run").predict_table([{"a": 3, "b": 7, "T (°C)": 12}])
    assert table["yield_predicted"][0] == pytest.approx(50 + 8 * SECOND[0] @ hidden, rel=1e-13)


def test_one_of_several_networks_is_chosen_by_name(annlab):
    savemat("net.mat", {"a": network(), "b": network(transfer="poslin")})
    assert "network=a|b" in annlab("import", "input=net.mat", "output=run", status=2)
    assert "relu" in annlab("import", "input=net.mat", "output=run", "network=b")


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        (network(delays=[1, 2]), "delays"),
        (network(layerConnect=[[0, 1], [1, 0]]), "feedback"),
        (network(inputConnect=[[1], [1]]), "cascadeforwardnet"),
        (network(step="processpca"), "processpca"),
        (network(transfer="softmax"), "softmax"),
        (network(IW=cells([np.zeros((3, 0))], [[]])), "no trained weights"),
        (network(IW=cells([np.ones((4, 2))], [[]])), "not laid out"),
        (network(LW=cells([[], []], [np.ones((1, 4)), []])), "not laid out"),
        (np.eye(2), "its variables are net"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(annlab, variable, words):
    savemat("net.mat", {"net": variable})
    assert words in annlab("import", "input=net.mat", "output=run", status=2)


def test_v73_and_damaged_files_are_refused(annlab):
    savemat("net.mat", {"net": network()}, do_compression=True)
    whole = Path("net.mat").read_bytes()
    for raw, words in [
        (b"MATLAB 7.3 MAT-file", "v7.3"),
        (whole[:400], "cut off"),
        (b"", "cut off"),
    ]:
        Path("net.mat").write_bytes(raw)
        assert words in annlab("import", "input=net.mat", "output=run", status=2)
