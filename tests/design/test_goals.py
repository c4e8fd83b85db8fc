"""Several goals, formulas, chances and fronts, each against a slow or an outside answer."""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from annlab import Regressor
from annlab.design import optimize, suggest
from annlab.design.hypervolume import covering, undominated
from annlab.model.file import save_model
from annlab.settings.errors import UserError


@pytest.fixture(scope="module")
def dome():
    """A simulated Box-Behnken design. The yield peaks between its levels, and purity falls."""
    runs = [run for run in product([-1, 0, 1], repeat=3) if run.count(0) == 1] + [(0, 0, 0)] * 5
    a, b, c = np.transpose(runs)
    x = pd.DataFrame({"pH": 6 + 3 * a, "dose": 20 + 10 * b, "time": 2 + c})
    y = {"yield": 90 - 8 * (a - 0.4) ** 2 - 6 * (b - 0.3) ** 2 - 5 * (c + 0.2) ** 2}
    y = pd.DataFrame(y | {"purity": 80 - 5 * a - 3 * b})
    y += np.random.default_rng(0).normal(0, 0.3, y.shape)
    return Regressor(model="quadratic", inputs="all").fit(x, y)


@pytest.fixture(scope="module")
def grid(dome):
    rows = product(*np.linspace([3, 10, 1], [9, 30, 3], 31).T)
    table = dome.model_.predict_table(pd.DataFrame(rows, columns=["pH", "dose", "time"]))
    return table.query("in_domain").assign(cost=lambda t: 2 * t["dose"] + 5 * t["time"])


def test_a_derived_input_can_be_named_like_a_formula():
    """Simulated rows, in which y falls with water/binder and with slag."""
    low, high = [150, 200, 0], [200, 400, 100]
    rows = np.random.default_rng(0).uniform(low, high, (60, 3))
    x = pd.DataFrame(rows, columns=["water", "cement", "slag"])
    y = 100 - 80 * x.water / (x.cement + x.slag) - x.slag / 10
    y += np.random.default_rng(1).normal(0, 0.5, len(x))
    derived = {"binder": "cement + slag", "wb": "water / binder"}
    model = Regressor(model="linear", inputs="all", derived=derived).fit(x, y.rename("y"))

    best = optimize(model, 1, maximize="y", at_least={"wb": 0.55}, define={"cost": "2 * binder"})
    ((_, row),) = best.iterrows()
    assert row["wb"] == pytest.approx(row["water"] / (row["cement"] + row["slag"]))
    assert 0.55 <= row["wb"] < 0.552 and "binder" not in best
    assert row["cost"] == pytest.approx(2 * (row["cement"] + row["slag"]))
    least = optimize(model, 1, minimize="binder", hit={"wb": 0.6}).iloc[0]
    assert least["wb"] == pytest.approx(0.6, abs=1e-3)
    assert least["binder"] == pytest.approx(x.water.min() / 0.6, rel=0.02)
    with pytest.raises(UserError, match=r"Use hit\.wb="):
        optimize(model, maximize="y", fix={"wb": 0.6})


def test_the_published_tire_compound():
    if not (data := os.environ.get("ANNLAB_REFERENCE_DATA")):
        pytest.skip("needs ANNLAB_REFERENCE_DATA")
    table = pd.read_csv(Path(data) / "designs/tire_ccd.csv")
    model = Regressor(model="quadratic").fit(table.iloc[:, 1:4], table.iloc[:, 4:])
    desire = {"abrasion": [120, 170], "modulus": [1000, 1300]}
    desire |= {"elongation": [400, 500, 600], "hardness": [60, 67.5, 75]}
    best = optimize(model, 1, desire=desire).iloc[0]
    assert best["desirability"] == pytest.approx(0.583, abs=5e-4)
    assert best.iloc[:3].tolist() == pytest.approx([1.17, 51.5, 1.87], rel=0.01)


def test_a_design_is_searched_between_its_levels_from_any_source(dome, tmp_path):
    save_model(dome.model_, tmp_path)
    first, *others = (
        optimize(source, 1, maximize="yield") for source in (dome, tmp_path, str(tmp_path))
    )
    assert first.iloc[0, :3].tolist() == pytest.approx([7.2, 23, 1.8], rel=0.03)
    assert all(first.equals(other) for other in others)
    kept = optimize(dome.model_, 1, maximize="yield", continuous="none")
    assert kept.iloc[0, :3].tolist() == [6, 20, 2]
    with pytest.raises(UserError, match="fit first"):
        suggest(Regressor(), 2)


@pytest.mark.parametrize("weight", [1, 4])
def test_desirability_beats_a_grid(dome, grid, weight):
    def overall(table):
        parts = (
            np.interp(table["yield_predicted"], [80, 88], [0, 1]),
            np.interp(table["purity_predicted"], [75, 81, 83], [0, 1, 0]),
            np.interp(table["cost"], [30, 70], [1, 0]) ** weight,
        )
        return np.prod(parts, axis=0) ** (1 / (2 + weight))

    found = optimize(
        dome,
        define={"cost": "2 * dose + 5 * time"},
        desire={"yield": [80, 88], "purity": [75, 81, 83], "cost": [70, 30]},
        importance={"cost": weight},
    )
    np.testing.assert_allclose(found["desirability"], overall(found))
    assert found["desirability"][0] >= overall(grid).max() - 1e-3
    assert found["desirability"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("name", "desire", "best"),
    [("dose", [16, 15], 15), ("cost", [42, 40], 40), ("purity", [81, 82, 83], 82)],
)
def test_the_best_point_is_found_at_a_corner_of_a_desirability(dome, name, desire, best):
    """The yield gains slowly up to the corner, beyond which the other goal loses quickly."""
    goals = {"yield": [50, 95], name: desire}
    found = optimize(dome, 1, define={"cost": "2 * dose + 5 * time"}, desire=goals).iloc[0]
    assert found.get(name, found["purity_predicted"]) == pytest.approx(best, abs=0.003)
    rows = pd.DataFrame(product(*np.linspace([3, 10, 1], [9, 30, 3], 101).T[::2]))
    rows.columns = ["pH", "time"]
    if name == "purity":  # which is nearly straight in the dose, so Newton's method finds it
        rows["dose"] = 20.0
        for _ in range(5):
            table = dome.model_.predict_table(rows)
            rows["dose"] += (table["purity_predicted"] - best) / 0.3
    else:
        rows["dose"] = best if name == "dose" else (best - 5 * rows["time"]) / 2
    along = dome.model_.predict_table(rows).query("in_domain")
    assert found["yield_predicted"] == pytest.approx(along["yield_predicted"].max(), abs=0.02)


def test_ranges_that_were_not_given_are_printed_and_repeat_the_answer(dome):
    found = optimize(dome, 1, maximize=["yield", "purity"], minimize="dose")
    words = [word.strip('"') for word in found.attrs["notes"][0].split() if "desire." in word]
    pairs = (word.removeprefix("desire.").split("=") for word in words)
    desire = {name: [float(end) for end in ends[1:-1].split(",")] for name, ends in pairs}
    assert desire["dose"] == [30, 10]
    assert optimize(dome, 1, desire=desire)[found.columns].equals(found)


def test_a_value_is_held_while_another_goal_is_pursued(dome, grid):
    found = optimize(dome, 2, maximize="yield", hit={"purity": 83})
    np.testing.assert_allclose(found["purity_predicted"], 83, atol=0.03)
    assert found["yield_predicted"][0] >= grid.query("purity_predicted > 83").yield_predicted.max()


def test_formulas_as_goals_and_limits(dome, grid):
    define = {"cost": "2 * dose + 5 * time", "price": "cost / yield"}
    found = optimize(dome, 2, define=define, maximize="purity", at_most={"price": 0.4})
    np.testing.assert_allclose(found["cost"], 2 * found["dose"] + 5 * found["time"])
    np.testing.assert_allclose(found["price_upper"], found["cost"] / found["yield_lower"])
    assert (found["price_upper"] <= 0.4).all() and "cost_upper" not in found
    allowed = grid[grid["cost"] / grid["yield_lower"] <= 0.4]
    assert found["purity_predicted"][0] >= allowed["purity_predicted"].max() - 1e-3


def test_a_formula_is_sought_only_where_it_has_a_value(dome):
    found = optimize(dome, define={"root": "sqrt(pH - 8) + ln(dose - 12)"}, maximize="root")
    assert found["root"].notna().all() and found["root"][0] > 3.8


def test_the_chance_agrees_with_the_intervals(dome):
    point = {"pH": 5, "dose": 18, "time": 2}
    wide, narrow = (dome.model_.predict_table(point, level).iloc[0] for level in (0.9, 0.4))
    limits = {"at_least": {"yield": wide.yield_lower}, "at_most": {"purity": narrow.purity_upper}}
    found = optimize(dome, maximize="yield", fix=point, cautious=False, **limits)
    assert found["chance"][0] == pytest.approx(0.95 * 0.7, abs=0.01)


@pytest.mark.parametrize("search", [optimize, suggest])
def test_when_only_caution_is_in_the_way_the_nearest_is_marked(dome, grid, search):
    limit = (grid["yield_predicted"].max() + grid["yield_lower"].max()) / 2
    found = search(dome, 1, minimize="dose", at_least={"yield": limit})
    assert found["yield_lower"][0] < limit < found["yield_predicted"][0]
    assert found["limits_met"][0] == "by the prediction only" and 0.65 < found["chance"][0] < 0.975
    assert "Nothing meets at_least.yield=" in found.attrs["notes"][0]


def area(merits, corner):
    merits = merits[np.argsort(-merits[:, 0])]
    heights = np.maximum.accumulate(np.r_[corner[1], merits[:, 1]])
    return np.diff(heights) @ (merits[:, 0] - corner[0]).clip(0)


def test_the_front_covers_what_a_grid_does(dome, grid):
    columns = ["yield_predicted", "purity_predicted"]
    found = optimize(dome, maximize=["yield", "purity"], pareto=60, at_least={"yield": 75})
    merits, allowed = found[columns].to_numpy(), grid.query("yield_lower >= 75")[columns]
    assert len(found) == 60 and found["in_domain"].all() and (found["yield_lower"] >= 75).all()
    assert (np.diff(merits, axis=0) * [-1, 1] > 0).all()
    corner = merits.min(axis=0) - 1
    assert area(merits, corner) >= 0.99 * area(allowed.to_numpy(), corner)


def test_a_front_that_bends_inwards_is_found_whole(dome):
    define = {"share": "(pH - 3) / 6", "rest": "1 - share^2 + (dose - 20)^2 / 100"}
    found = optimize(dome, define=define, minimize=["share", "rest"], pareto=20)
    np.testing.assert_allclose(found["rest"], 1 - found["share"] ** 2, atol=2e-3)
    assert np.diff([0, *found["share"], 1]).max() < 0.2


def test_a_front_takes_each_category_where_it_is_best(mixes):
    found = optimize(mixes, maximize="strength", minimize="cost", pareto=12)
    assert found["shape"][0] == "hooked" and found["shape"].iloc[-1] != "hooked"
    assert len(found) == 12 and set(found["age"]) <= {7, 28, 90}


def test_undominated_and_covering_against_the_obvious():
    merits = np.random.default_rng(0).integers(12, size=(300, 3)) * 1.0
    merits = np.unique(merits[merits.sum(axis=1) < 18], axis=0)
    kept = [i for i, own in enumerate(merits) if (merits >= own).all(axis=1).sum() == 1]
    assert sorted(undominated(merits)) == kept
    line = np.linspace([0, 1], [1, 0], 101)
    np.testing.assert_allclose(sorted(line[covering(line, 5), 0]), np.arange(5) / 4, atol=0.03)


@pytest.mark.parametrize("more", [{}, {"pareto": 10}])
def test_suggest_takes_the_same_goals(dome, grid, more):
    found = suggest(dome, 4, maximize=["yield", "purity"], **more)
    for _, row in found.head(2).iterrows():
        better = grid.yield_predicted > row.yield_predicted + 1
        assert not (better & (grid.purity_predicted > row.purity_predicted + 1)).any()
    assert len(found) == 4 and found["desirability"].max() > 0.6


def test_suggest_keeps_away_from_where_the_model_has_no_idea(corner):
    class Wild(type(corner)):
        def moments(self, features):
            predicted, doubt, noise = super().moments(features)
            return (
                predicted,
                doubt + 900 * (features[:, :1].minimum(features[:, 1:]) - 0.5).relu() ** 2,
                noise,
            )

    model = Wild(**vars(corner))
    found = model.encoding.encode(suggest(model, 3, maximize="y"))
    assert model.moments(torch.tensor(found))[1].max() < 0.5**2


def test_the_errors_add_up_to_the_doubt(mixes):
    features = torch.tensor(mixes.domain.anchors[:5])
    torch.testing.assert_close(mixes.errors(features).square().sum(2), mixes.moments(features)[1])


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"desire": {"strength": [50, 30]}}, "disagrees with maximize"),
        ({"desire": {"cost": [1, 3, 2]}}, "three that rise"),
        ({"desire": {"cost": [5, 5]}}, "two different numbers"),
        ({"desire": {"strength": [80, 90]}}, r"0 everywhere.*Widen \"desire\.Strength"),
        ({"importance": {"cost": 2}}, "weighs no goal"),
        ({"minimize": "cost", "importance": {"cost": 0}}, "above 0"),
        ({"pareto": 5}, "two goals or more"),
        ({"minimize": "cost", "pareto": 0}, "between 1 and"),
        ({"hit": {"cost": 500}}, r"hit\.cost=500 is out of reach.*desire\.cost=\[LOW,500,HIGH\]"),
        ({"define": {"Cost": "cement"}}, "already a column cost"),
        ({"define": {"price": "2 * shape"}}, "is a category"),
        ({"define": {"price": "2 * cemnt"}}, "Did you mean"),
        ({"define": {"price": "ln(-cement)"}}, "has no value"),
        ({"define": {"price": "cement"}, "at_most": {"price": 9}}, "The best value is 30"),
        ({"define": "cement"}, "Give it by name"),
        ({"at_least": {"cost": 90}, "at_most": {"cost": 80}}, "Swap them"),
    ],
)
def test_mistakes(mixes, asked, message):
    with pytest.raises(UserError, match=message):
        optimize(mixes, 1, maximize="strength", **asked)


def test_a_front_of_few_choices_lists_each_once(mixes):
    fix = {"fibre": 5, "cement": 400, "age": 28}
    found = optimize(mixes, maximize="strength", minimize="cost", pareto=9, fix=fix)
    assert found["shape"].is_unique and "The front has only" in found.attrs["notes"][-1]
