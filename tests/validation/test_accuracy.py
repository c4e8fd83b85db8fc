import numpy as np

import annlab
from annlab.data.builtin import BUILTIN


def test_the_default_model_on_held_out_concrete():
    """Seeds give 4.0 to 4.4 MPa here; one network by LM gives about 6, and a quadratic 8."""
    table = BUILTIN["concrete"].table().sample(frac=1, random_state=0)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = annlab.Regressor(split="none").fit(x[:800], y[:800])
    assert np.sqrt(np.mean((model.predict(x[800:]) - y[800:]) ** 2)) < 4.6
