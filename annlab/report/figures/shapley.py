"""Each row's Shapley values: as a swarm for each input, and against the input's own value."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable

from annlab.report.figures.importance import MOST_BARS, factor_label
from annlab.report.figures.plot import Plot, common_levels, dots, input_panels, rule, shown_of
from annlab.report.labels import in_unit_of, plain
from annlab.report.learnt import Learnt
from annlab.report.scales import LETTER
from annlab.report.style import GREY, PAGE, fitted, name_axes, padded, panels, share_y
from annlab.report.subject import Subject

MOST_PANELS = 12
BINS = 80  # across a swarm; the points of one are stacked


def _by_input(subject: Subject, learnt: Learnt) -> dict[str, pd.DataFrame]:
    """Each input's values, with its own value as `x`; the largest on average first."""
    if (table := learnt.about(subject.target, "shapley_values")) is None:
        return {}
    dataset, found = subject.run.dataset, {}
    sizes = table["value"].abs().groupby(table["input"]).mean()
    for name in sizes.sort_values(ascending=False, kind="stable").index:
        rows = table[table["input"] == name]
        x = dataset.x[learnt.inputs_of(name)[0]].to_numpy()[rows["row"]]
        found[name] = rows.assign(x=x, row=dataset.row_numbers[rows["row"]])
    return found


def shapley_swarm(subject: Subject, learnt: Learnt) -> Plot | None:
    if not (parts := _by_input(subject, learnt)):
        return None
    names, table = list(parts)[:MOST_BARS], pd.concat(parts.values())
    texts = [fitted(factor_label(learnt, name), 2.2, 1) for name in names]
    figure, (panel,) = panels(height=max(0.24 * len(names), 1.0), width=PAGE, right=0.8, top=0.1,
                              left=0.2 + LETTER * max(map(len, texts)))  # fmt: skip
    low, high = padded(table["value"])
    caption = (
        f"Shapley values for {plain(subject.target)}. Each dot is a row: how far that input moves "
        "its prediction from the mean prediction. Colour is the rank of the input's own value."
    )
    numeric = [pd.api.types.is_numeric_dtype(parts[name]["x"]) for name in names]
    for place, (name, number) in enumerate(zip(names, numeric)):
        rows = parts[name]
        turn = rows.groupby((BINS * (rows["value"] - low) // (high - low)).to_numpy()).cumcount()
        height = (turn + 1) // 2 * (-1) ** turn
        height *= min(0.4 / max(height.abs().max(), 1), 0.12)
        ranks = rows["x"].rank() - rows["x"].rank().min()
        colours = colormaps["viridis"](ranks / (ranks.max() or 1)) if number else GREY
        panel.scatter(rows["value"], place + height, 7, color=colours, linewidths=0)
    rule(panel, x=0)
    panel.set(xlim=(low, high), ylim=(len(names) - 0.4, -0.6))
    panel.set_yticks(range(len(names)), texts)
    name_axes(panel, in_unit_of("Shapley value", subject.target))
    box = panel.get_position()
    bar = figure.add_axes((1 - 0.68 / PAGE, box.y0, 0.09 / PAGE, box.height))
    key = figure.colorbar(ScalarMappable(cmap="viridis"), bar)
    key.set_ticks([0, 1], labels=["Low", "High"])
    key.set_label("Input's value", labelpad=-12)
    key.outline.set_visible(False)
    caption += " Categories are grey." * (not all(numeric))
    return Plot(figure, table, caption + shown_of(len(names), len(parts)))


def shapley_dependence(subject: Subject, learnt: Learnt) -> Plot | None:
    if not (parts := _by_input(subject, learnt)):
        return None
    names, table = list(parts)[:MOST_PANELS], pd.concat(parts.values())
    levels = [common_levels(parts[name]["x"]) for name in names]
    figure, axes = input_panels(levels, between=0.18)
    for panel, name, each in zip(axes, names, levels):
        x = parts[name]["x"]
        dots(panel, x.map(dict(zip(each, range(len(each))))) if each else x, parts[name]["value"])
        rule(panel, y=0)
        name_axes(panel, factor_label(learnt, name))
    share_y(axes, table["value"], in_unit_of("Shapley value", subject.target))
    caption = (
        f"Each row's Shapley value for {plain(subject.target)}, against the input's own value. "
        "Spread at one value means that the input's effect depends on other inputs."
    )
    return Plot(figure, table, caption + shown_of(len(names), len(parts)))
