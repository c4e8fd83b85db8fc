from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/example.ipynb"


def test_the_example_runs_and_shows_its_results(tmp_path, monkeypatch):
    nbformat, nbclient, _ = map(pytest.importorskip, ("nbformat", "nbclient", "ipykernel"))
    notebook = nbformat.read(EXAMPLE, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # so the kernel is this Python
        monkeypatch.setenv(name, str(tmp_path / ".jupyter"))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in each for each in shown) == 4
    assert any("Cross-validation" in each.get("text/html", "") for each in shown)
    assert "Warning" not in "".join(output.get("text", "") for output in outputs)
    written = {path.name for path in (tmp_path / "outputs/notebook").iterdir()}
    assert {"model.safetensors", "report.html", "calculator.xlsx"} <= written
