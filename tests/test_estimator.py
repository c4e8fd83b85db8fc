import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import annlab


@parametrize_with_checks([annlab.Regressor(hidden=3, members=1, max_epochs=15, folds=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_frames_are_matched_by_name_and_text_is_a_category():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"dose": rng.uniform(0, 5, 60), "salt": rng.choice(["NaCl", "None"], 60)})
    y = pd.Series(np.sqrt(1 + x.dose) + (x.salt == "NaCl"), name="yield")
    model = annlab.Regressor(hidden=3, members=2).fit(x, y)
    assert model.metrics_["targets"]["yield"]["cv"]["rmse"] < 0.02
    np.testing.assert_array_equal(model.predict(x[["salt", "dose"]]), model.predict(x))
    lower, upper = model.predict_interval(x, level=0.9)
    assert ((lower < model.predict(x)) & (model.predict(x) < upper)).all()
    with pytest.raises(annlab.UserError, match="salt"):
        model.predict(x[["dose"]])


def test_a_mistaken_setting_is_named():
    with pytest.raises(annlab.UserError, match="Did you mean 'bayes'"):
        annlab.Regressor(optimizer="bays").fit([[0], [1], [2]], [0, 1, 2])
