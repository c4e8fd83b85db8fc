"""What the model gets wrong, and where."""

import numpy as np
import pandas as pd

from annlab.constraints.linear import independent
from annlab.io.wording import counted, listed
from annlab.report.figures.plot import MARKS, Plot, dots, rule
from annlab.report.labels import in_unit_of, number
from annlab.report.scales import whole_ticks
from annlab.report.style import GREY, add_legend, name_axes, padded, panels
from annlab.report.subject import Subject, drawn, sample_note, subset_names

BINS = 20  # as in MATLAB
LIMIT = 3  # standardised residuals beyond this are suspect


def _residual(subject: Subject) -> str:
    return in_unit_of(f"{subject.measured} − predicted", subject.target)


def error_histogram(subject: Subject) -> Plot:
    subsets, names = subject.judged, subset_names(subject.run)
    edges = np.histogram_bin_edges(pd.concat(subsets.values())["residual"], BINS)
    figure, (panel,) = panels(left=0.72)
    numbers, keys = pd.DataFrame({"from": edges[:-1], "to": edges[1:]}), {}
    below = np.zeros(BINS)
    for subset, rows in subsets.items():
        numbers[subset] = counts = np.histogram(rows["residual"], edges)[0]
        keys[names[subset]] = panel.stairs(
            below + counts, edges, baseline=below, fill=True, color=MARKS[subset][0]
        )
        below = below + counts
    panel.vlines(edges[1:-1], 0, below.max(), "white", linewidth=0.5)
    rule(panel, x=0)
    whole_ticks(panel.yaxis)
    name_axes(panel, _residual(subject), "Rows")
    add_legend(figure, keys)
    stacked = ", stacked by subset" if len(subsets) > 1 else ""
    return Plot(figure, numbers, f"Error histogram, in {BINS} bins{stacked}.")


def residuals(subject: Subject) -> Plot:
    subsets, names = subject.judged, subset_names(subject.run)
    figure, (panel,) = panels()
    shown = {subset: drawn(rows) for subset, rows in subsets.items()}
    keys = {
        names[subset]: dots(panel, rows["predicted"], rows["residual"], *MARKS[subset])
        for subset, rows in shown.items()
    }
    rule(panel, y=0)
    name_axes(panel, subject.axis("Predicted"), _residual(subject))
    add_legend(figure, keys)
    caption = "Residuals. A curve means a missed trend, and a funnel an error that grows."
    numbers = pd.concat(shown.values())[["row", "subset", "predicted", "residual"]]
    return Plot(figure, numbers, caption + sample_note(subsets))


def leverages(train: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """(rows,) h = x'(X'X)⁺x for the training features X with an intercept, and the limit 3p/n.

    p is the rank of X, so that one-hot columns and exact equalities count once (Gramatica, 2007).
    """
    centre, spread = train.mean(axis=0), train.std(axis=0)
    spread = np.where(np.ptp(train, axis=0) > 0, spread, np.inf)
    standard = (train - centre) / spread
    variances, directions = np.linalg.eigh(standard.T @ standard)
    real = variances > 1e-10 * variances[-1]
    scores = (rows - centre) / spread @ directions[:, real]
    found = 1 / len(train) + (scores**2 / variances[real]).sum(axis=1)
    return found, 3 * (real.sum() + 1) / len(train)


def williams(subject: Subject) -> Plot:
    run, subsets, names = subject.run, subject.judged, subset_names(subject.run)
    features = run.model.filled(run.model.encoding.encode(run.dataset.x))
    train = features[subject.points["train"].index] if "train" in subject.points else features
    # Fractions typed to sum to 0.99 are not unusual, so one input of each equality is left out.
    equalities = run.model.domain.equalities if run.model.domain else ()
    free = independent(np.ones(features.shape[1], bool), (e for e in equalities if e.is_linear))
    basis = run.headline if run.headline in subsets else next(iter(subsets))
    scale = subject.scores[basis]["rmse"] or 1.0
    figure, (panel,) = panels()
    keys, parts, shown = {}, [], []
    for subset, rows in subsets.items():
        external = run.dataset.external if subset == "external" else None
        own = run.model.filled(run.model.encoding.encode(external.x)) if external else features
        leverage, limit = leverages(train[:, free], own[rows.index][:, free])
        rows = rows.assign(leverage=leverage, standardised=rows["residual"] / scale)
        some = rows.loc[drawn(rows).index.union(rows["leverage"].nlargest(100).index)]
        keys[names[subset]] = dots(panel, some["leverage"], some["standardised"], *MARKS[subset])
        parts.append(rows)
        shown.append(some)
    every = pd.concat(parts, ignore_index=True)
    reach = 1.12 * max(LIMIT, every["standardised"].abs().max())
    panel.set(xlim=(0, padded([0, limit, every["leverage"].max()])[1]), ylim=(-reach, reach))
    for line in (rule(panel, y=LIMIT), rule(panel, y=-LIMIT), rule(panel, x=limit)):
        line.set(linestyle="--", color=GREY)
    name_axes(panel, "Leverage", "Standardised residual")
    add_legend(figure, keys)
    caption = (
        f"Williams plot: residuals over the RMSE of {number(scale)}, against leverage in the space "
        f"of the inputs. The lines are at ±{LIMIT} and h* = 3p/n = {number(limit)}."
        + _suspects(every, every["standardised"].abs(), LIMIT, f"beyond ±{LIMIT}")
        + _suspects(every, every["leverage"], limit, "beyond h*, with unusual inputs")
    )
    numbers = pd.concat(shown)[["row", "subset", "leverage", "standardised"]]
    return Plot(figure, numbers.assign(leverage_limit=limit), caption + sample_note(subsets))


def _suspects(rows: pd.DataFrame, values: pd.Series, limit: float, where: str) -> str:
    worst = rows.loc[values[values > limit].sort_values(ascending=False).index]
    if worst.empty:
        return ""
    named = [f"{'external ' * (subset == 'external')}{row}"
             for row, subset in zip(worst["row"], worst["subset"])]  # fmt: skip
    verb, noun = ("lies", "row") if len(worst) == 1 else ("lie", "rows")
    return f" {counted(len(worst), 'row')} {verb} {where} ({noun} {listed(named, 5)})."
