from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from annlab.explain.weights import garson, olden

# The published weights of the phenol study (its Tables 4 and 5): five inputs, then the output.
PHENOL = {
    "Phenol": np.loadtxt(
        [
            "-0.40796 1.2906 -1.2523 1.6452 -2.7691 1.4834 -0.34388 -3.1652 -1.6316 -2.9351",
            "4.3705 2.1813 -0.86459 2.6222 1.5193 -2.8122 2.2421 0.47327 -2.3254 -3.2886",
            "-0.80785 -3.7103 2.1372 -3.2521 4.7338 -1.1942 2.8819 2.1722 -2.306 -3.6056",
            "-0.81306 -3.5148 -2.5857 -2.3766 2.1828 5.6628 -6.3257 0.78139 -4.8593 -2.7868",
            "-0.80989 -3.6098 -2.1892 -2.7754 3.3289 4.08733 -5.8867 1.4577 -3.7122 -3.011",
            "-0.82118 0.10765 0.1383 0.44851 -0.04487 0.27667 -0.07889 0.10876 0.1533 0.67654",
        ]
    ),
    "TOC": np.loadtxt(
        [
            "0.49664 -3.4066 -1.8139 2.1911 4.2199 0.8811 2.3809 -1.7433 1.996 -3.2118",
            "4.8311 -3.8146 -2.6098 3.45661 -1.9155 3.25782 -2.6148 2.0078 0.96543 1.3433",
            "-0.84554 -1.73443 1.6905 1.7555 3.1096 -1.9576 0.8511 -3.5744 2.0447 -3.2319",
            "0.3287 1.1877 -3.0211 -1.5307 -2.7966 -1.37557 -0.29791 -1.1433 1.49887 2.6487",
            "2.0382 -1.5806 2.7365 -1.4677 -2.9001 0.78076 1.4311 -2.4719 4.1055 2.4249",
            "-0.73409 -0.09307 -0.1198 -0.39833 -0.1055 0.07012 0.05876 0.0081 0.1055 0.39699",
        ]
    ),
}


def columns(count):
    return pd.DataFrame(np.zeros((1, count))).add_prefix("x")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Phenol", [12.52, 30.09, 18.43, 19.69, 19.28]),
        ("TOC", [16.65, 34.36, 16.20, 12.35, 20.44]),
    ],
)
def test_garson_of_the_phenol_papers_weights(make, name, expected):
    hidden, output = PHENOL[name][:-1], PHENOL[name][-1:].T
    model = replace(make.network(columns(5), [hidden, output]), scaled=False)
    assert (100 * garson(model)["value"]).round(2).tolist() == expected


def test_deep_networks_against_a_sum_over_paths(make):
    random = np.random.default_rng(0)
    first, second, last = (random.normal(size=shape) for shape in [(3, 4), (4, 2), (2, 2)])
    model = make.network(columns(3), [first, second, last], ("y", "z"))
    shares, products = np.zeros((2, 3)), np.zeros((2, 3))
    for i, j, k, target in np.ndindex(3, 4, 2, 2):
        products[target, i] += first[i, j] * second[j, k] * last[k, target]
        part = abs(first[i, j] * second[j, k]) / abs(first[:, j]).sum() / abs(second[:, k]).sum()
        shares[target, i] += part * abs(last[k, target]) / abs(last[:, target]).sum()
    assert garson(model)["value"].to_numpy() == pytest.approx(shares.ravel())
    assert olden(model)["value"].to_numpy() == pytest.approx(products.ravel())


def test_members_count_by_their_shares(make):
    one, two = (make.network(columns(2), [np.array(w)]) for w in ([[3.0], [1]], [[0.0], [-2]]))
    ensembles = [
        replace(m.ensembles[0], ensemble_weights=np.array([s])) for m, s in ((one, 0.8), (two, 0.2))
    ]
    model = replace(one, ensembles=ensembles)
    assert garson(model)["value"].tolist() == pytest.approx([0.6, 0.4])
    assert olden(model)["value"].tolist() == pytest.approx([2.4, 0.4])


def test_many_levels_are_no_advantage_and_a_common_weight_is_no_effect(make):
    x = pd.DataFrame({"few": np.resize(list("abc"), 30), "many": [f"L{i}" for i in range(30)]})
    weights = np.random.default_rng(0).normal(size=(33, 400))
    weights[3:] += 10  # the same for every level, so only a bias
    found = garson(make.network(x, [weights, np.ones((400, 1))]))
    assert found["input"].tolist() == ["few", "many"]
    assert found["value"].tolist() == pytest.approx([0.5, 0.5], abs=0.07)


def test_two_levels_weigh_as_the_number_that_could_replace_them(make):
    x = pd.DataFrame({"a": [0.0, 1], "kind": ["p", "q"]})
    model = make.network(x, [np.array([[1.0], [2], [5]])])
    assert garson(model)["value"].tolist() == pytest.approx([0.25, 0.75])
    assert olden(model)["value"].tolist() == pytest.approx([1, 3])
