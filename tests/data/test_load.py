import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

from annlab.data.builtin import BUILTIN
from annlab.data.frames import dataset_from_frames
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


@pytest.fixture
def mixes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (40, 3)).round(2), columns=["Water", "Fibre", "y"])
    return table.assign(Shape=rng.choice(["None", "String"], 40))


@pytest.fixture
def load(tmp_path):
    def load(table, **settings):
        table.to_csv(tmp_path / "mixes.csv", index=False)
        settings = {"path": str(tmp_path / "mixes.csv"), "target": "y", **settings}
        return load_dataset(OmegaConf.structured(DatasetSettings(**settings)))

    return load


def with_cells(table, name, rows, value):
    table = table.astype({name: object})
    table.loc[rows, name] = value
    return table


def curves():
    rows = [
        (rate, t, 100 * np.exp(-rate * t / 100), mass)
        for rate, mass in ((2, 5.1), (5, 9.7), (10, 7.3), (20, 4.4))
        for t in range(20)
    ]
    table = pd.DataFrame(rows, columns=["rate", "time", "y", "mass"])
    return table.assign(mass=(table["mass"] * table["y"] / 100).round(3), y=table["y"].round(2))


def test_default_inputs(load, mixes):
    count = np.arange(40)
    extra = {
        "No.": count + 1,
        "time": count,
        "source_id": count // 8,
        "Cement": 350,
        "Notes": ["cracked", *[None] * 39],
        "Seen": [f"looks like {i} of them" for i in count],
        "Cast": pd.date_range("2024-01-01", periods=40),
        "Again": mixes["Water"],
        "Blank": None,
    }
    data = load(mixes.assign(**extra))
    assert list(data.x) == ["Water", "Fibre", "Shape", "time"]
    assert all(repr(name) in data.notes[0] for name in extra if name != "time")
    assert data.grouping.column == "source_id"


def test_blends_are_no_dates(load, mixes):
    blends = {"a": ["10/10/80", "20/10/70"] * 20, "b": ["20:30:50"] * 20 + ["10:40:50"] * 20}
    assert list(load(mixes.assign(**blends)).x)[-2:] == ["a", "b"]


def test_named_roles(load, mixes):
    table = mixes.assign(Kind=[1, 2, 3, 4] * 10, Site=list("ABCDE") * 8, w=[0, *[2] * 39])
    data = load(table, categorical="kind", group="site", weight="W", ignore=["fibre"])
    assert list(data.x) == ["Water", "Shape", "Kind"]
    assert sorted(set(data.x["Kind"])) == ["1", "2", "3", "4"]
    assert (len(data.grouping.labels), data.weights.tolist()) == (5, [2] * 39)
    assert list(load(table, inputs=["fibre", "water"]).x) == ["Fibre", "Water"]


@pytest.mark.parametrize("stray", ["<0.5", "n.d.", "12..5", "inf", "1 2"])
@pytest.mark.parametrize("name", ["Water", "y"])
def test_a_stray_never_makes_a_category(load, mixes, name, stray):
    with pytest.raises(UserError, match=f"mixes.csv, row 7, column '{name}': '{stray}'"):
        load(with_cells(mixes, name, 5, stray))


def test_mostly_censored_column_is_still_numbers(load, mixes):
    with pytest.raises(UserError, match="row 2, column 'Water'"):
        load(with_cells(mixes, "Water", range(36), "<0.5"))


def test_a_few_rows_are_left_out_and_listed(load, mixes):
    data = load(
        with_cells(with_cells(mixes, "Water", [3, 9], None), "y", [20, 21, 22], None), empty="drop"
    )
    assert data.notes == [
        "Left out rows 22-24: no target.",
        "Left out rows 5, 11: 'Water' is empty.",
    ]
    assert np.array_equal(data.row_numbers, data.x.index + 2) and len(data.x) == 35
    assert data.x["Fibre"].equals(data.table["Fibre"][data.x.index])


def test_incomplete_rows_are_kept_dropped_or_zeroed(load, mixes):
    table = with_cells(mixes, "Fibre", range(8), None)
    assert len(load(table).x) == 40
    assert len(load(table, empty="drop").x) == 32
    assert load(table, empty="zero").x["Fibre"].eq(0).sum() == 8


def test_the_only_controls_are_never_dropped(load, mixes):
    table = with_cells(mixes.assign(Length=mixes["Water"] ** 2), "Length", [0, 1], None)
    assert len(load(with_cells(table, "Fibre", [0, 1], 0)).x) == 40


def test_a_row_may_lack_one_of_several_targets(load, mixes):
    data = load(with_cells(mixes, "Fibre", range(10), None), target=["y", "Fibre"])
    assert data.y.count().tolist() == [40, 30]


def test_leaks(load, mixes):
    with pytest.raises(UserError, match=r'"dataset.ignore=\[Fibre,y \(psi\)\]"'):
        load(mixes.assign(**{"y (psi)": (mixes["y"] * 145.04).round()}), ignore="Fibre")
    with pytest.raises(UserError, match="ignore=twice"):
        load(with_cells(mixes.assign(twice=2 * mixes["y"]), "twice", 0, 500))
    with pytest.raises(UserError, match="ignore=rounded"):
        load(mixes.assign(rounded=mixes["y"].round(1)))
    for table in (curves(), curves().sample(frac=1, random_state=0)):
        with pytest.raises(UserError, match=r"within each experiment.*dataset.ignore=mass"):
            load(table)
    assert list(load(curves(), inputs=["mass", "time"]).x) == ["mass", "time"]


def test_good_predictors_are_no_leaks(load, mixes):
    noise = np.random.default_rng(1).normal(0, 0.03, 40)
    assert "Water" in load(mixes.assign(y=(2 * mixes["Water"] + noise).round(3))).x
    assert "time" in load(curves().drop(columns="mass").eval("y = rate * time")).x
    assert "Water" in load(mixes.assign(y=2 * mixes["Water"] + (mixes["Shape"] == "None"))).x
    assert "Age" in load(mixes.assign(Age=range(40), y=np.arange(40) + noise)).x
    assert "Water" in load(mixes[["Water"]].assign(y=2 * mixes["Water"])).x


def test_possible_outputs_are_pointed_out(load):
    table = curves().assign(mass=lambda t: np.sin(t["mass"]), Run=lambda t: t["rate"])
    assert "'time', 'mass' all vary along each curve" in load(table).notes[-1]


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        (lambda t: t[:3], {}, "too few rows"),
        (lambda t: t.assign(y=1), {}, "target 'y' is constant"),
        (lambda t: t.assign(Water=1, Fibre=2, Shape="a"), {}, "no input is left"),
        (lambda t: t, {"target": "Shape"}, "regression only"),
        (lambda t: t, {"target": None}, "dataset.target="),
        (lambda t: t, {"ignore": "Fiber"}, "dataset.ignore.*Did you mean 'Fibre'"),
        (lambda t: t, {"inputs": ["y", "Water"]}, "is a target"),
        (lambda t: t.assign(w=-1), {"weight": "w"}, "row 2: the weight"),
        (lambda t: t, {"bounds": [5, 1]}, "dataset.bounds"),
        (lambda t: t, {"bounds": [0, 1]}, "lie outside"),
        (lambda t: t, {"empty": "mean"}, "dataset.empty"),
        (lambda t: pd.concat([t] * 30).assign(k=np.arange(1200) // 2), {"categorical": "k"}, "500"),
    ],
)
def test_refusals(load, mixes, change, settings, words):
    with pytest.raises(UserError, match=words):
        load(change(mixes), **settings)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_extreme_scales(load, mixes, scale):
    table = mixes.assign(Water=mixes["Water"] * scale, y=mixes["y"] * scale)
    assert load(table).x["Water"].equals(table["Water"])


def test_several_files(tmp_path, load):
    files = []
    for rate, curve in curves().groupby("rate"):
        curve[["time", "y"]].to_csv(tmp_path / f"{rate}.csv", index=False)
        files.append({"path": str(tmp_path / f"{rate}.csv"), "rate": rate, "gas": "N2"})
    data = load(curves(), path=None, files=files, thin=5)
    assert data.x["time"].tolist() == [0, 5, 10, 14, 19] * 4
    assert data.x["rate"].tolist() == np.repeat([2, 5, 10, 20], 5).tolist()
    assert data.grouping.labels == ["2.csv", "5.csv", "10.csv", "20.csv"]
    (tmp_path / "5.csv").write_text("Time,y\n1,2\n2,n.d.\n3,4\n")
    with pytest.raises(UserError, match=r"^5.csv, row 3"):
        load(curves(), path=None, files=files)
    (tmp_path / "5.csv").write_text("time,z\n1,2\n3,4\n")
    with pytest.raises(UserError, match=r"^5.csv has no value of 'y'"):
        load(curves(), path=None, files=files)


def test_external(tmp_path, load, mixes):
    (tmp_path / "new.csv").write_text("Y,shape,fibre,water\n3,STRING,1,2\n4,Hooked,1,2\n")
    external = load(mixes, external=str(tmp_path / "new.csv")).external
    assert external.x.to_dict("records") == [{"Water": 2, "Fibre": 1, "Shape": "String"}]
    assert external.y["y"].tolist() == [3]
    assert "row 3: Shape is 'Hooked'" in external.notes[0]


@pytest.mark.parametrize("name", BUILTIN)
def test_built_in_tables_and_their_replacements(load, name):
    builtin = BUILTIN[name]
    external = "builtin" if builtin.external else None
    data = load_dataset(DatasetSettings(name=name, external=external))
    assert (data.simulated, data.notes[0]) == (builtin.simulated, builtin.credit)
    assert (len(data.x), bool(data.external)) == (len(data.table), bool(external))
    own = load(data.table.rename(columns=str.upper), name=name, target=None, external=external)
    assert not own.simulated and own.external is None
    assert np.array_equal(own.y, data.y, equal_nan=True)


def test_real_tables(reference):
    leaks = {"mass_mg", "dye_final_mg_l"}
    for path in [*reference.glob("field/*.csv"), *reference.glob("benchmarks/*.csv")]:
        *others, target = pd.read_csv(path, nrows=1)
        settings = DatasetSettings(path=str(path), target=target)
        for leak in leaks.intersection(others):
            with pytest.raises(UserError, match=f"dataset.ignore={leak} "):
                load_dataset(settings)
            settings.ignore = leak
        data = load_dataset(settings)
        expected = [n for n in others if not n.endswith("_id") and n not in {*leaks, "lab"}]
        assert set(data.x) == {name for name in expected if data.table[name].nunique() > 1}
        assert len(data.x) == len(data.table)
    with pytest.raises(UserError, match=r"row 7, column 'Phenol': '<0\.5'"):
        path = str(reference / "lab_files/detection_limit.csv")
        load_dataset(DatasetSettings(path=path, target="phenol"))


def test_frames(mixes):
    x = mixes.drop(columns="y").assign(source_id=np.arange(40) // 8, k=1, on=True, copy=mixes["y"])
    data = dataset_from_frames(x.set_axis(np.arange(40) % 2), mixes[["y"]])
    assert list(data.x) == ["Water", "Fibre", "Shape", "k", "on", "copy"]
    assert (data.x["on"][0], data.grouping.column) == ("True", "source_id")
    assert dataset_from_frames(x, mixes[["y"]], groups="none").grouping.groups is None
    assert len(dataset_from_frames(x, mixes[["y"]], groups=[1, 2, 3, 4] * 10).grouping.labels) == 4
    assert list(dataset_from_frames(x[["source_id"]][:1], mixes[["y"]][:1]).x) == ["source_id"]
    for value, word in ((np.nan, "NaN"), (np.inf, "inf")):
        with pytest.raises(UserError, match=word):
            dataset_from_frames(x.assign(k=value), mixes[["y"]])
    with pytest.raises(UserError, match="weights has shape"):
        dataset_from_frames(x, mixes[["y"]], weights=[1, 2])


def test_a_loggers_code_for_missing_is_not_a_measurement(load, mixes):
    with pytest.raises(UserError, match=r"row 5, column 'Water': -999 looks like a code"):
        load(with_cells(mixes, "Water", [3, 8], -999))
    potentials = mixes.assign(Water=-140 * mixes["Water"])
    assert load(with_cells(potentials, "Water", [3], -999)).x["Water"].iloc[3] == -999


@pytest.mark.parametrize("name", ["S/N", "N°", "Item", "Std"])
def test_a_counter_is_left_out_only_if_it_counts(load, mixes, name):
    assert name not in load(mixes.assign(**{name: range(1, 41)})).x
    assert name in load(mixes.assign(**{name: range(3, 123, 3)})).x


def test_a_marker_among_the_readings_is_left_out_but_not_a_time_before_zero(load):
    time = np.tile(np.arange(-30.0, 300, 10), 3)
    table = pd.DataFrame({"t": time, "dose": np.repeat([1, 2, 3], 33), "y": np.cos(time / 90)})
    table.loc[20] = -1, 0, 0
    dataset = load(table)
    assert set(range(2, 101)) - set(dataset.row_numbers) == {22}


def test_numbers_with_a_second_in_brackets_are_not_dropped_as_text(load, mixes):
    with pytest.raises(UserError, match="row 2, column 'Water'"):
        load(mixes.assign(Water=mixes["Water"].astype(str) + " (0.2)"))


@pytest.mark.parametrize(
    "cells", [["30 min", "1 h"], ["20", "40 °C", "60°C", "80 C"], ["5%", "0.03", "0.04", "2%"]]
)
def test_mixed_units_are_neither_categories_nor_one_scale(load, mixes, cells):
    with pytest.raises(UserError, match="column 'Water'"):
        load(mixes.assign(Water=cells * (40 // len(cells))))


def test_numbers_with_significance_letters_are_not_dropped_as_text(load, mixes):
    with pytest.raises(UserError, match="row 2, column 'Water'"):
        load(mixes.assign(Water=mixes["Water"].astype(str) + ["a", "ab"] * 20))


def test_blocks_side_by_side_stop_the_run(load, mixes):
    table = pd.concat([mixes[:20], mixes[20:].reset_index(drop=True)], axis=1)
    with pytest.raises(UserError, match=r"'y 2' looks like more values.*below the first"):
        load(table)
    assert len(load(table, ignore="y 2").x) == 20


def test_a_transposed_table_is_named_as_the_cause(tmp_path, load, mixes):
    turned = mixes.rename(index="M{}".format).T.reset_index(names="Mix")
    with pytest.raises(UserError, match=r"'y' heads a row.*Transpose"):
        load(turned)
    turned.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(UserError, match=r"dataset.external.*Transpose"):
        load(mixes, external=str(tmp_path / "new.csv"))


@pytest.mark.parametrize(
    ("encoding", "target"),
    [("gbk", "强度"), ("shift_jis", "強度"), ("shift_jis", "収率"), ("cp1250", "Wydajność")],
)
def test_a_regional_encoding_is_named_as_the_cause(tmp_path, mixes, encoding, target):
    mixes.rename(columns={"y": target}).to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    with pytest.raises(UserError, match=r"regional encoding.*CSV UTF-8"):
        load_dataset(DatasetSettings(path=str(tmp_path / "t.csv"), target=target))


def test_a_mistyped_name_is_blamed_on_nothing_else(load, mixes):
    with pytest.raises(UserError, match=r"Concentração \(°C\), Fibre, y, Shape\.$"):
        load(mixes.rename(columns={"Water": "Concentração (°C)"}), target="z")


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_an_accountants_negatives_are_not_dropped_as_text(load, mixes, form):
    with pytest.raises(UserError, match="row 2, column 'Water'"):
        load(with_cells(mixes, "Water", range(30), mixes["Water"][:30].map(form.format)))


@pytest.mark.parametrize("at", [0, 20, 40])
@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize(
    "control", [["RT", "none", "none", 12.5], ["RT", "none", "no", 12.5], ["RT", "none", "", 12.5]]
)
def test_a_control_in_words_is_a_row(load, mixes, at, labelled, control):
    table = mixes[["Water", "Fibre"]].assign(Age=np.arange(40) % 3 * 7, y=mixes["y"])
    table = pd.concat([table[:at], pd.DataFrame([control] * 2, columns=table.columns), table[at:]])
    if labelled:
        table.insert(0, "Mix", [f"M{number}" for number in range(42)])
    with pytest.raises(UserError, match=f"row {at + 2}, column 'Water': 'RT' is not a finite"):
        load(table)


@pytest.mark.parametrize(
    ("target", "other", "named"),
    [
        ("compressive_strength_mpa", "flexural_strength_mpa", True),
        ("Strength 28 d (MPa)", "Strength 7 d (MPa)", True),
        ("Oil yield", "Char yield", True),
        ("Strength (MPa)", "Ionic strength (mol/L)", False),
        ("Strength (MPa)", "Pressure (MPa)", False),
        ("Water uptake", "Water content", False),
        ("dye_final_mg_l", "dye_initial_mg_l", False),
    ],
)
def test_another_result_is_named_and_kept(load, mixes, target, other, named):
    unrelated = mixes.rename(columns={"y": target, "Fibre": other})
    assert not any(other in note for note in load(unrelated, target=target).notes)
    table = unrelated.assign(**{other: mixes["y"] + mixes["y"].to_numpy()[::-1] / 2})
    found = load(table, target=target, ignore=["Shape"])
    assert other in found.x
    assert any("dataset.ignore=[Shape," in note and other in note for note in found.notes) == named
    assert not load(table, target=target, inputs=[other]).notes
