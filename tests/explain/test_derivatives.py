from dataclasses import replace
from importlib import import_module
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch

from annlab.explain.derivatives import derivatives, pad
from annlab.explain.interactions import interactions, strengths
from annlab.explain.permutation import Swaps, evaluate_distinct
from annlab.explain.weights import garson
from annlab.settings.errors import UserError


def test_pad_matches_finite_differences(fitted):
    model, x = fitted.model, fitted.dataset.x
    by_row, summary = derivatives(model, x), pad(model, x).set_index(["input", "target"])
    for name in ("a", "b", "dose"):
        above, below = (model.predict(x.assign(**{name: x[name] + s})) for s in (1e-6, -1e-6))
        slopes = (above - below) / 2e-6
        found = by_row[by_row["input"] == name].pivot(index="row", columns="target")["derivative"]
        assert found.to_numpy() == pytest.approx(slopes, abs=1e-6)
        assert summary.loc[name, "mean"].to_numpy() == pytest.approx(slopes.mean(axis=0), abs=1e-6)
        squares = ((slopes * np.ptp(x[name])) ** 2).sum(axis=0)
        assert summary.loc[name, "ssd"].to_numpy() == pytest.approx(squares, rel=1e-5)
    assert summary.groupby("target")["share"].sum().tolist() == pytest.approx([1, 1])


def test_two_levels_count_as_a_number_of_zero_or_one(make):
    x = make.uniform(40, "a").assign(flag=np.resize([0.0, 1, 1], 40))
    number = pad(make.formula(x, lambda f: f[0] + 3 * f[1]), x)
    x["flag"] = np.where(x["flag"], "yes", "no")
    category = pad(make.formula(x, lambda f: f[0] + 3 * f[2]), x)
    pd.testing.assert_frame_equal(number, category)


def test_many_levels_are_no_advantage(make):
    random = np.random.default_rng(0)
    x = pd.DataFrame({name: random.integers(n, size=900) for name, n in (("few", 4), ("many", 40))})
    x = x.astype(str)
    effects = [random.normal(size=count) for count in (4, 40)]
    weights = torch.tensor(np.concatenate([e / e.std(ddof=1) for e in effects]))
    found = pad(make.formula(x, lambda f: weights @ f), x)
    assert found["share"].tolist() == pytest.approx([0.5, 0.5], abs=0.08)


def test_derivatives_follow_fractions_and_ties(watched, blends):
    found = derivatives(watched[0], blends).groupby("input")["derivative"]
    assert found.get_group("iron & acid").to_numpy() == pytest.approx(1 + 0.1 * 20)
    expected = 4 - blends.ps / (blends.ps + blends.pe)  # pp replaces the others as they stand
    assert found.get_group("pp").to_numpy()[1:] == pytest.approx(expected[1:].to_numpy())
    assert 3 < found.get_group("pp").iloc[0] < 4  # pure pp is thinned by the mean blend


def test_interactions_of_a_known_function(make):
    x = make.uniform(200, "abcd").assign(kind=np.resize(["p", "q"], 200))
    model = make.formula(x, lambda f: 9 * f[0] ** 2 - 3 * f[1] * f[2] + f[3] * f[4])
    found = interactions(model, x)
    assert found[["first", "second"]][:2].to_numpy().tolist() == [["b", "c"], ["d", "kind"]]
    assert found["mean"][0] == pytest.approx(-3)
    assert np.isnan(found["mean"][1])
    assert found["strength"][0] == pytest.approx(3 * x.b.std() * x.c.std(), rel=0.2)
    assert found["strength"][2:].max() < 1e-12


@pytest.mark.parametrize("entries", [1, 6000, 2**20])
def test_strengths_in_blocks_are_those_of_each_pair_alone(fitted, monkeypatch, entries):
    monkeypatch.setattr(import_module("annlab.explain.interactions"), "BLOCK_ENTRIES", entries)
    swaps, pairs = Swaps.of(fitted.model, fitted.dataset.x), list(combinations(range(4), 2))
    for pair, found in zip(pairs, strengths(swaps, pairs), strict=True):
        neither, first, second, both = (
            fitted.model.evaluate(swaps.moves.mix(swaps.rows, swaps.donors, np.isin(range(4), own)))
            for own in ((), pair[:1], pair[1:], pair)
        )
        assert found == pytest.approx(
            np.sqrt(np.mean((both - first - second + neither) ** 2, 0)) / 2
        )


def test_equal_rows_are_evaluated_once(make):
    seen = []
    model = make.formula(make.uniform(20, "ab"), lambda f: seen.append(len(f.T)) or f[0] - 3 * f[1])
    rows = np.random.default_rng(0).integers(3, size=(5, 40, 2)).astype(float)
    assert (evaluate_distinct(model, rows) == rows @ [[1], [-3]]).all()
    assert seen == [9]


def test_linear_blending_is_no_interaction(watched):
    found = interactions(watched[0])
    assert len(found) == 10
    assert found[["strength", "mean"]].abs().max().max() < 1e-9


def test_one_input_has_no_interactions(make):
    assert interactions(make.formula(make.uniform(20, "a"), lambda f: f[0])).empty


def test_unusable_rows_are_passed_over(fitted):
    x = fitted.dataset.x[:4].assign(kind=["p", "unheard of", "q", "r"], a=[0, 0, np.nan, 0])
    assert set(derivatives(fitted.model, x)["row"]) == {0, 3}
    with pytest.raises(UserError, match="has not seen"):
        derivatives(fitted.model, x[1:3])


def test_an_imported_model_that_knows_only_its_ranges(fitted):
    model, x = fitted.model, fitted.dataset.x
    box = replace(model, domain=replace(model.domain, anchors=model.domain.anchors[:1]))
    pd.testing.assert_frame_equal(pad(box, x), pad(model, x))
    pd.testing.assert_frame_equal(garson(box), garson(model))
    with pytest.raises(UserError, match="Give a table"):
        pad(box)


def test_bare_models_say_what_they_lack(fitted):
    with pytest.raises(UserError, match="Give a table"):
        pad(replace(fitted.model, domain=None))
    with pytest.raises(UserError, match="only garson and olden"):
        pad(replace(fitted.model, scaled=False))
