import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

from annlab.exchange.onnx import onnx_bytes  # noqa: E402


def predictions(model, rows):
    content = onnx_bytes(model)
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    columns = {name: column.to_numpy() for name, column in rows.items()}
    return np.column_stack(session.run(list(model.targets), columns))


def test_onnxruntime_gives_the_predictions(model, rows):
    np.testing.assert_allclose(
        predictions(model, rows), model.predict(rows), rtol=1e-10, atol=1e-10
    )


def test_unusable_rows_are_nan(model, rows):
    rows.iloc[0, 0], rows.iloc[1, 3], rows.iloc[2, 5] = np.nan, np.inf, "co"
    found = predictions(model, rows)
    assert np.isnan(found[:3]).all() and np.isfinite(found[3:]).all()
