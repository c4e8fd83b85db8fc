"""A name alone never leaves a column out, and a design's bookkeeping is found from its numbers."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


@pytest.fixture
def load(tmp_path):
    def load(table, **settings):
        table.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(DatasetSettings(path=str(tmp_path / "t.csv"), target="y", **settings))

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def plain(rng):
    table = pd.DataFrame(rng.uniform(1, 9, (60, 2)).round(2), columns=["a", "b"])
    return table.assign(y=(20 + 3 * table.a + 9 * np.log(table.b) + rng.normal(0, 1, 60)).round(2))


def with_column(table, name, values, effect=0):
    return table.assign(**{name: values, "y": (table.y + effect).round(2)})


@pytest.mark.parametrize("name", ["Sample", "Formulation", "Test", "Description", "Sample name"])
def test_a_label_that_explains_the_target_is_an_input(load, plain, name):
    labels = ["wool", "flax", "jute", "silk"] * 15
    data = load(with_column(plain, name, labels, np.tile([0, 4, -3, 8], 15)))
    assert name in data.x and data.grouping.groups is None
    idle = load(with_column(plain, name, labels))
    assert name not in idle.x and name in idle.notes[0]


def test_numbered_experiments_stay_groups_though_they_differ(load, plain, rng):
    codes = np.repeat(np.arange(10), 6)
    offsets = rng.normal(0, 9, 10)[codes]
    for name, labels in (
        ("Run", codes + 1),
        ("Batch", [f"B{c}" for c in codes]),
        ("Lot", codes + 101),
    ):
        assert load(with_column(plain, name, labels, offsets)).grouping.column == name
    authors = np.array([letter * 4 for letter in "abcdefghij"])[codes]
    described = with_column(
        plain.assign(area=rng.uniform(1, 9, 10)[codes]), "Author", authors, offsets
    )
    assert load(described).grouping.column == "Author"
    assert "Mix" in load(with_column(plain, "Mix", [f"F{c % 3}" for c in codes], 5 * (codes % 3))).x


@pytest.mark.parametrize("name", ["Curve number", "Test no", "Index", "Sowing date"])
@pytest.mark.parametrize("levels", [None, [61, 72, 84, 93]])
def test_a_measured_number_is_an_input(load, plain, rng, name, levels):
    values = rng.choice(levels or np.arange(55, 99), 60)
    assert load(with_column(plain, name, values, 0.3 * values)).x[name].tolist() == list(values)


def test_a_name_from_the_target_needs_its_numbers(load, plain, rng):
    cause = rng.uniform(0.1, 3, 60).round(2)
    for name in ("Se", "SD", "Residual"):
        assert name in load(with_column(plain, name, cause, 2 * cause)).x
    spread = (plain.y * rng.uniform(0.02, 0.06, 60)).round(2)
    error = rng.normal(0, 1, 60).round(2)
    for name, values in (("SE", spread), ("Residual", error), ("Predicted", plain.y + error)):
        assert name not in load(with_column(plain, name, values)).x


def test_labels_merge_only_if_the_targets_agree(load, plain, tmp_path):
    table = with_column(plain, "allele", ["Bb", "bb", "BB"] * 20, np.tile([5, 0, 5], 20))
    table["soil"] = ["Clay", "CLAY", "Clay", "sand"] * 15
    data = load(table)
    assert (set(data.x.allele), set(data.x.soil)) == ({"BB", "Bb", "bb"}, {"Clay", "sand"})
    assert "In 'soil', merged 'CLAY' into 'Clay'." in data.notes
    assert data.table.soil.tolist() == table.soil.tolist()
    with pytest.warns(UserWarning) as caught:
        read = annlab.read_table(tmp_path / "t.csv")
    assert read.allele.equals(data.x.allele) and read.soil.equals(data.x.soil)
    assert [str(each.message) for each in caught] == read.attrs["notes"] == data.notes


def composite(factors, rng):
    axes = np.eye(factors) * 1.682
    coded = np.array([*product([-1, 1], repeat=factors), *axes, *-axes, *[[0] * factors] * 4])
    return coded[rng.permutation(len(coded))]


def behnken(factors, rng):
    edges = [
        a * u + b * v for u, v in combinations(np.eye(factors), 2) for a in (-1, 1) for b in (-1, 1)
    ]
    return rng.permutation(np.array([*edges, *[[0] * factors] * 3]))


@pytest.mark.parametrize(("design", "factors"), [(composite, 2), (composite, 4), (behnken, 3)])
def test_bookkeeping_is_neither_input_nor_group(load, rng, design, factors):
    coded = design(factors, rng)
    table = pd.DataFrame((coded * 7.3 + 40).round(1)).add_prefix("f")
    names, moved = list(table), np.count_nonzero(coded, axis=1)
    table["y"] = (50 + coded.sum(1) - 3 * (coded**2).sum(1) + rng.normal(0, 1, len(coded))).round(1)
    signs = {-1.682: "a", -1: "−", 0: "0", 1: "+", 1.682: "A"}
    extras = {
        "Punktart": np.select([moved == 0, moved == 1], [0, -1], 1),
        "Run": np.select([moved == 0, moved == 1], ["middle", "star"], "cube"),
        "Muster": ["".join(map(signs.get, row)) for row in coded],
        **{f"c{place}": column for place, column in enumerate(coded.T)},
    }
    for chosen in (extras, *({name: values} for name, values in extras.items())):
        data = load(pd.DataFrame(chosen).join(table))
        assert (list(data.x), data.grouping.groups) == (names, None)
    alone = pd.DataFrame(coded).add_prefix("f").assign(y=table.y)
    assert list(load(alone).x) == names


def test_the_factors_of_other_designs_stay(load, rng):
    grid = np.array(list(product(range(3), repeat=2)))
    orthogonal = np.column_stack([grid, grid.sum(1) % 3, (grid @ [1, 2]) % 3]) + 1
    lattice = np.array([p for p in product(range(4), repeat=3) if sum(p) == 3]) / 3
    for points in (orthogonal, lattice, np.array(list(product([1, 2, 3], repeat=3)))):
        table = pd.DataFrame(points).add_prefix("f")
        y = points @ rng.uniform(4, 9, table.shape[1]) + rng.normal(0, 0.5, len(table))
        assert list(load(table.assign(y=y.round(2))).x) == list(table)


@pytest.mark.parametrize("name", ["Replicate", "Rep #", "Würfel"])
def test_a_replicates_number_is_neither(load, plain, rng, name):
    table = plain[:20].loc[np.repeat(range(20), 3)]
    data = load(with_column(table, name, [1, 2, 3] * 20, rng.normal(0, 1, 60)))
    assert (list(data.x), data.grouping.groups) == (["a", "b"], None)
    layers = np.tile([1, 2, 3], 20)
    for effect in (layers, 2 * layers + 900 * (np.arange(60) == 59), (layers - 2) * (table.a - 5)):
        assert (
            "Layers" in load(with_column(table, "Layers", layers, effect + rng.normal(0, 1, 60))).x
        )


def test_a_total_is_constant_but_for_rounding(load, plain, rng):
    total = rng.choice([99.9, 100, 100, 100, 100.1], 60)
    for values in (total, 0.3 + rng.choice([0, 1e-16, -1e-16], 60)):
        assert "k" not in load(with_column(plain, "k", values)).x
    assert "k" in load(with_column(plain, "k", total, 50 * (total - 100))).x
    assert "k" in load(with_column(plain, "k", rng.choice([298, 303], 60))).x


def test_rows_named_like_summaries_are_judged_by_their_numbers(load, plain):
    doses = plain.assign(dose=["0", "5", "10", "20"] * 14 + ["max", "5", "10", "max"])
    data = load(doses[["dose", "a", "b", "y"]])
    assert len(data.x) == 60 and "categories" in data.notes[-1]
    graded = pd.concat([plain.assign(grade=["Low", "High"] * 30), plain[:1].assign(grade="Mean")])
    data = load(graded)
    assert len(data.x) == 61 and data.notes[0].startswith("Kept row 62")


def test_readings_below_zero_are_no_markers(load, rng):
    for cold in (np.arange(-12, 0), [-3]):
        t = np.r_[0:40, cold, 40:70]
        table = pd.DataFrame({"t": t, "p": rng.uniform(1, 2, len(t)), "y": rng.normal(t, 1)})
        assert len(load(table).x) == len(t)


def test_labels_cannot_be_a_target(load, plain):
    table = plain.assign(y=["pass", "fail"] * 30)
    with pytest.raises(UserError, match="regression only"):
        load(table)
    with pytest.raises(UserError, match="regression only"):
        annlab.Regressor().fit(table[["a", "b"]], table.y)


@pytest.mark.parametrize(
    "below",
    [
        "T,t,η\n°C,min,%",
        "X1,X2,Y\n-,-,-",
        "A,B,R1\n--,--,--\n°C,min,%",
        "*,*,*",
        "temp,tau,conversion",
    ],
)
def test_a_column_is_found_by_its_header_cell(tmp_path, plain, below):
    body = plain.to_csv(index=False, header=False)
    (tmp_path / "t.csv").write_text(f"Heat,Time,Yield\n{below}\n{body}", "utf-8")
    data = load_dataset(
        DatasetSettings(path=str(tmp_path / "t.csv"), target="yield", ignore="Time")
    )
    assert data.y.iloc[:, 0].tolist() == plain.y.tolist()
    assert data.x.to_numpy().ravel().tolist() == plain.a.tolist()


def test_rows_keep_their_numbers_when_some_have_no_weight(plain):
    y, weights = plain.y.mask(plain.index == 9), [0, 0] + [1] * 58
    with pytest.warns(UserWarning) as caught:
        model = annlab.Regressor(model="linear").fit(plain[["a", "b"]], y, sample_weight=weights)
    assert str(caught[1].message) == "Left out row 10: no target."
    assert model.run_.dataset.row_numbers.tolist() == [*range(3, 10), *range(11, 61)]


def test_python_says_what_it_leaves_out_and_stops_a_leak(plain):
    quick = annlab.Regressor(hidden=2, members=1, max_epochs=5, split="none")
    x = plain[["a", "b"]].assign(Run=range(1, 61))
    with pytest.warns(UserWarning) as caught:
        quick.fit(x, plain.y, sample_weight=[0] + [1] * 59)
    assert [str(each.message) for each in caught] == [
        "Left out row 1: the weight is zero.",
        "Left out 'Run': an identifier.",
    ]
    leaky = plain[["a", "b"]].assign(psi=(plain.y * 145.04).round())
    with pytest.raises(UserError, match="'psi' restates"):
        quick.fit(leaky, plain.y)
    with pytest.warns(UserWarning, match="'x3' restates"):
        quick.fit(leaky.to_numpy(), plain.y)
    assert quick.set_params(inputs="all").fit(leaky, plain.y).model_.encoding.names == list(leaky)


def test_an_included_column_is_an_input_and_all_are_still_checked(load, rng):
    table = pd.DataFrame(rng.uniform(1, 9, (40, 3)).round(2), columns=["a", "b", "y"])
    table.insert(1, "Run", range(1, 41))
    table["Predicted"] = table["y"]
    found = load(table)
    assert list(found.x) == ["a", "b"] and "add dataset.include=NAME" in " ".join(found.notes)
    found = load(table, include="run")
    assert list(found.x) == ["a", "Run", "b"] and "'Run'" not in " ".join(found.notes)
    assert list(load(table, include="Run", ignore="Run").x) == ["a", "b"]
    assert list(load(table, include="Run", inputs="b").x) == ["b", "Run"]
    with pytest.raises(UserError, match=r"'Predicted'.*copy the answer"):
        load(table, include="Predicted")
    with pytest.raises(UserError, match=r"'left'.*copy the answer"):
        load(table.assign(left=100 - table["y"]), include="Run")
    with pytest.raises(UserError, match="is a target"):
        load(table, include="y")
