"""Predictions as a reader sees them, and how well any measurements agree with them."""

import shutil
import sys

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.io.wording import counted
from annlab.model.model import Model
from annlab.report.digits import even
from annlab.report.labels import label, number
from annlab.report.tables import Table
from annlab.validation.scores import score

ENDS = ("predicted", "lower", "upper", "error", "within")


def added_columns(model: Model, table: pd.DataFrame) -> list[str]:
    """Those of `predict_table`, but for its note."""
    measured = model.measured(table)
    ends = {t: ENDS if t in measured else ENDS[:3] for t in model.targets}
    return [*(f"{target}_{end}" for target in ends for end in ends[target]), "in_domain"]


def given_inputs(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """The inputs in the model's units. A blank stays one, whatever the model takes in its place."""
    x = conform(table, model.encoding)[0]
    blanks = {c.name: c.blank for c in model.encoding.inputs if c.blank}
    return x.replace({n: {b.code: np.nan} for n, b in blanks.items() if b.meaning != "zero"})


def on_screen(model: Model, table: pd.DataFrame, numbers: np.ndarray) -> str:
    """The inputs, measurements and predictions. What several rows all share is said once."""
    x, measured = given_inputs(model, table), model.measured(table)
    shared = [name for name in x if len(x) > 1 and x[name].eq(x[name].iloc[0]).all()]
    shown = pd.concat([x.drop(columns=shared), table[added_columns(model, table)]], axis=1)
    for target, values in measured.items():
        shown.insert(list(shown).index(f"{target}_predicted"), target, values)
        shown[f"{target}_within"] = shown[f"{target}_within"].astype(object).fillna("-")
    shown = shown.set_axis(numbers).rename_axis(columns="row")
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    text = shown.to_string(float_format="{:.6g}".format, na_rep="-", line_width=width)
    values = [
        f"{n} = {v}" if isinstance(v := x[n].iloc[0], str) else f"{n} = {v:g}" for n in shared
    ]
    return f"In every row: {', '.join(values)}\n" * bool(shared) + text


def verdicts(model: Model, table: pd.DataFrame, level: float = 0.95) -> list[str]:
    """A sentence for each target that was measured. `table` is from `predict_table`."""
    sentences = []
    for target, column in model.measured(table).items():
        if not (known := table[f"{target}_error"].notna().to_numpy()).any():
            continue
        measured, predicted = column[known], table[f"{target}_predicted"][known]
        within = table[f"{target}_within"].dropna()
        if len(given_inputs(model, table[known]).drop_duplicates()) == 1:
            spread = f" ± {measured.std():.2g} (mean ± SD of {known.sum()})" * (len(measured) > 1)
            text = f"measured {measured.mean():.4g}{spread}, predicted {predicted.iloc[0]:.4g}."
        else:
            rmse, mean = score(measured, predicted)["rmse"], np.mean(measured - predicted)
            text = f"RMSE {rmse:.4g} and mean error {mean:+.3g} on {counted(len(measured), 'row')}."
        if len(within):
            text += f" Within the {100 * level:g}% interval: {within.sum():,} of {len(within):,}."
        sentences.append(f"{target}: {text}")
    return sentences


def confirmation_table(model: Model, table: pd.DataFrame, target: str) -> Table:
    """The rows of `predict_table` in which the target was measured, at the usual level."""
    known = table[f"{target}_error"].notna().to_numpy()
    x = given_inputs(model, table[known])
    shown = x.loc[:, x.nunique(dropna=False) > 1]
    ends = [f"{target}_{end}" for end in ENDS]

    def cell(value: object) -> str:
        return number(value, 4) if isinstance(value, float) else str(value)

    numbers = np.column_stack([model.measured(table)[target], table[ends[:4]]])[known]
    texts, rows = np.reshape(even(numbers.ravel(), 4), numbers.shape).tolist(), []
    for place, within in enumerate(table[ends[4]][known]):
        measured, predicted, lower, upper, error = texts[place]
        verdict = "–" if pd.isna(within) else "yes" if within else "no"
        results = [measured, predicted, f"{lower} to {upper}", error, verdict]
        rows.append([str(place + 1), *map(cell, shown.iloc[place]), *results])
    head = ["Run", *map(label, shown), "Measured", "Predicted", "95% interval", "Error", "Within"]
    held = ", ".join(f"{label(name)} {cell(x[name].iloc[0])}" for name in x if name not in shown)
    caption = f"Confirmation runs: {label(target)}" + f", at {held}" * bool(held)
    return Table(head, rows, f"{caption}. The error is measured minus predicted.")
