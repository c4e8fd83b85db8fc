from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from annlab.data.load import load_dataset
from annlab.report.failures import Failures
from annlab.report.figures.agreement import by_row
from annlab.report.figures.plot import input_panels
from annlab.report.figures.residuals import leverages, williams
from annlab.report.learnt import Learnt
from annlab.report.saving import save_figure
from annlab.report.scales import logarithmic
from annlab.report.style import fitted, has_letters, name_axes, panels, styled
from annlab.report.subject import MOST_POINTS, Subject, drawn
from annlab.settings.dataset import DatasetSettings
from annlab.settings.explain import ExplainSettings
from annlab.settings.training import ModelSettings, Settings, SplitSettings
from annlab.validation.train import train_run


def builtin(name, **explain):
    settings = Settings(
        DatasetSettings(name=name),
        ModelSettings(hidden=4, members=1),
        split=SplitSettings("none"),
        explain=ExplainSettings(**explain),
    )
    return train_run(load_dataset(settings.dataset), settings)


def test_leverage_is_the_hat_matrix_whatever_the_units_and_redundant_columns():
    x = np.random.default_rng(0).normal(size=(30, 3))
    design = np.column_stack([np.ones(30), x])
    hat = np.diag(design @ np.linalg.inv(design[:20].T @ design[:20]) @ design.T)
    padded = np.column_stack([x * [1e6, 1, 1e-6], x[:, 0] + x[:, 1], np.full(30, 0.1)])
    found, limit = leverages(padded[:20], padded)
    assert found == pytest.approx(hat)
    assert limit == pytest.approx(3 * 4 / 20)


def test_fractions_that_sum_to_nearly_one_have_no_leverage_for_that():
    run = builtin("plastic_blends")
    with styled():
        numbers = williams(Subject(run, "weight_left_pct")).numbers
    assert numbers["leverage"].sum() == pytest.approx(5)  # three fractions, temperature, intercept


def test_profiles_are_not_held_on_a_plateau_unless_asked():
    run = builtin("plastic_pyrolysis", methods="profiles")
    assert 20 < run.model.predict(Learnt.of(run, Failures()).held)[0] < 80
    run.settings.explain.at["temperature_k"] = 400
    assert Learnt.of(run, Failures()).held["temperature_k"] == 400


def test_a_sample_of_many_points_keeps_the_worst():
    rows = pd.DataFrame({"residual": np.random.default_rng(0).normal(size=100_000)})
    assert len(drawn(rows)) <= MOST_POINTS
    assert set(rows["residual"].abs().nlargest(50).index) <= set(drawn(rows).index)


@pytest.mark.parametrize("decades", [0.01, 0.5, 0.9, 1.4, 2.2, 2.6, 6, 30])
@pytest.mark.parametrize("low", [1.1e-12, 0.6, 3.5e7])
def test_a_logarithmic_axis_has_a_few_distinct_numbers(low, decades):
    with styled():
        figure, (panel,) = panels(height=1.3)
        panel.plot([low, low * 10**decades])
        logarithmic(panel.yaxis)
        FigureCanvasAgg(figure).draw()
        bottom, top = panel.get_ylim()
        shown = [t for t in panel.get_yticklabels() if bottom <= t.get_position()[1] <= top]
        boxes = [text.get_window_extent() for text in shown]
    assert 2 <= len({text.get_text() for text in shown}) == len(shown) <= 8
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("limits", [(0, 1), (-3e-9, 2e-9), (1e5, 9e5), (1e9, 7e9), (1, 1.00001)])
def test_ticks_read_as_their_values(limits):
    with styled():
        panel = panels(4)[1][0]
        panel.set_xlim(limits)
        ticks = panel.xaxis.get_majorticklocs()
        texts = panel.xaxis.get_major_formatter().format_ticks(ticks)
    digits = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
    texts = [f"1×{t}" if t[:2] == "10" and not t.isascii() else t for t in texts]
    assert len(ticks) >= 2
    read = [float(text.replace("×10", "e").translate(digits)) for text in texts]
    assert read == pytest.approx(ticks, rel=1e-9, abs=1e-20)


def test_level_names_neither_overlap_nor_leave_the_figure():
    levels = [[f"a rather long catalyst {i}" for i in range(20)], [], ["deformed", "embossed"], []]
    with styled():
        figure, axes = input_panels(levels)
        FigureCanvasAgg(figure).draw()
        boxes = [text.get_window_extent() for text in axes[0].get_xticklabels()]
    assert all(box.count_overlaps(boxes) == 1 and box.y0 > 0 for box in boxes)
    assert all(panel.bbox.count_overlaps([a.bbox for a in axes] + boxes) == 1 for panel in axes)


def test_long_names_keep_both_ends():
    short = fitted("concentration_of_the_very_long_named_reagent_number_17", 1.0)
    assert short.startswith("conc") and short.endswith("17") and short.count("\n") <= 1
    assert fitted("a_b c", 3) == "a_b c"


def test_a_users_style_is_neither_used_nor_changed():
    with mpl.rc_context({"text.usetex": True}):
        with styled():
            assert not mpl.rcParams["text.usetex"]
        assert mpl.rcParams["text.usetex"]
    assert has_letters("é µ² Прочность")
    assert not has_letters("\U00013000")


def test_long_numbers_do_not_push_the_label_out(tmp_path):
    with styled():
        figure, (panel,) = panels()
        panel.plot([0, 1], [-2.5e-12, 7.5e-12])
        name_axes(panel, y="Effective diffusion coefficient of chloride ions (m²/s)")
        save_figure(figure, pd.DataFrame({"x": [0]}), tmp_path / "long.png")
        box = panel.yaxis.label.get_window_extent()
    assert 0 <= box.x0 < box.x1 < panel.bbox.x0


def test_rows_of_several_files_do_not_lie_on_each_other():
    run = builtin("phenol_fenton")
    dataset = replace(run.dataset, row_numbers=np.resize(np.arange(5, 15), len(run.dataset.x)))
    with styled():
        numbers = by_row(Subject(replace(run, dataset=dataset), "toc_removal_pct")).numbers
    assert numbers["row"].tolist() == (run.dataset.x.index + 2).tolist()
