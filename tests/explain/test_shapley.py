import numpy as np
import pytest

from annlab.explain.permutation import permutation
from annlab.explain.shapley import shapley, shapley_values


def wide(values, target="y"):
    own = values[values["target"] == target]
    return own["value"].to_numpy().reshape(own["row"].nunique(), -1)


def test_values_match_shap(fitted):
    shap = pytest.importorskip("shap")
    model, x = fitted.model, fitted.dataset.x
    levels = np.array(["p", "q", "r"])
    coded = x.assign(kind=levels.searchsorted(x["kind"])).to_numpy(float)

    def predict(rows):
        return model.evaluate(np.hstack([rows[:, :3], np.eye(3)[rows[:, 3].astype(int)]]))

    # With so few inputs, the kernel explainer visits every coalition.
    explainer = shap.KernelExplainer(predict, coded[:20])
    expected = explainer.shap_values(coded[20:25], l1_reg=False, silent=True)
    found = shapley_values(model, x[20:25], background=x[:20])
    assert wide(found) == pytest.approx(expected[..., 0], abs=1e-9)
    assert wide(found, "z") == pytest.approx(expected[..., 1], abs=1e-9)


def test_sampled_values_add_up_and_are_near_the_exact_ones(fitted):
    model, x = fitted.model, fitted.dataset.x
    exact, sampled = (wide(shapley_values(model, x, evaluations=n)) for n in (10**6, 4000))
    predicted = model.predict(x)[:, 0]
    assert sampled.sum(axis=1) == pytest.approx(predicted - predicted.mean())
    assert 0 < np.std(sampled - exact) < 0.2 * exact.std()
    assert abs(sampled).mean(axis=0) == pytest.approx(abs(exact).mean(axis=0), rel=0.1)


@pytest.mark.parametrize("rows", [2, 3, 4, 31, 50])
def test_an_additive_model_is_exact_from_few_pairs(make, rows):
    x = make.uniform(rows, "abcdefghijkl")
    model = make.network(x, [np.eye(12), np.ones((12, 1))])
    found = shapley_values(model, x, evaluations=1)
    if rows > 4:  # fewer rows than that tie some inputs by chance
        assert wide(found) == pytest.approx((np.tanh(x) - np.tanh(x).mean()).to_numpy())
    total = np.tanh(x).sum(axis=1).to_numpy()
    assert wide(found).sum(axis=1) == pytest.approx(total - total.mean())


def test_one_walk_and_its_reverse_are_exact_for_pairs(make):
    x = make.uniform(20, "abcdef")
    model = make.formula(x, lambda f: f[0] * f[1] + f[2] * f[3] ** 2 + f[4])
    exact, walked = (shapley_values(model, x[:3], x, evaluations=n) for n in (10**6, 1))
    assert wide(walked) == pytest.approx(wide(exact))


def test_permutation_of_a_plane(make):
    x = make.uniform(30, "abc")
    model = make.formula(x, lambda f: 3 * f[0] + f[1])
    found = permutation(model, x.assign(y=3 * x.a + x.b), repeats=29)  # every other row
    assert found["value"].tolist() == pytest.approx(np.sqrt(2) * x.std() * [3, 1, 0])


def test_importance_is_the_mean_size(make):
    x = make.uniform(30, "ab")
    found = shapley(make.formula(x, lambda f: 2 * f[0]), x)
    assert found["value"].tolist() == pytest.approx([2 * abs(x.a - x.a.mean()).mean(), 0])
