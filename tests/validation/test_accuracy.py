import numpy as np

import annlab
from annlab.data.builtin import BUILTIN


def test_the_default_model_on_held_out_concrete():
    table = BUILTIN["concrete"].table().sample(frac=1, random_state=0)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = annlab.Regressor(split="none").fit(x[:800], y[:800])
    assert np.sqrt(np.mean((model.predict(x[800:]) - y[800:]) ** 2)) < 4.6
