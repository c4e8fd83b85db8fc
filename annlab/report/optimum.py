"""The latest optimum and the latest front of a run: how they are kept, and shown in its report.

Only the request and the inputs that were found are kept. All else is worked out again from them.
"""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from annlab.design.answer import answer
from annlab.design.cuts import Cuts
from annlab.design.question import Question
from annlab.model.model import Model
from annlab.report.digits import decimals_of, even, even_apart
from annlab.report.figures import optimum as figures
from annlab.report.gallery import Gallery
from annlab.report.labels import label, number
from annlab.report.tables import Table
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError
from annlab.settings.shell import command_line

TITLE, ANCHOR = "Best inputs", "best-inputs"
HEADINGS = {"optimum": "The optimum", "front": "The Pareto front"}
FIGURES = ("optimum", "region", "front")
MOST_ROWS = 30  # of candidates in the page's table


def with_answer(answers: str, model: Model, table: pd.DataFrame) -> str:
    """`Run.answers`, with what `optimize` returned in place of the earlier answer of its kind."""
    if "settings" not in table.attrs or table.empty:
        raise UserError("Expected the table that annlab.design.optimize returned.")
    settings, inputs = table.attrs["settings"], table[model.encoding.names].to_dict("list")
    kept = json.loads(answers or "{}")
    kept["front" if settings["pareto"] else "optimum"] = {"settings": settings, "inputs": inputs}
    return json.dumps(kept, indent=1, ensure_ascii=False, default=lambda v: np.asarray(v).tolist())


def answer_parts(model: Model, answers: str, gallery: Gallery) -> dict[str, list[Any]]:
    """A section's text, tables and pictures, by heading. What cannot be read costs nothing else."""
    parts = {}
    try:
        kept = json.loads(answers or "{}")
        for kind in filter(kept.__contains__, HEADINGS):
            parts[HEADINGS[kind]] = list(filter(None, _items(model, gallery, **kept[kind])))
    except Exception as error:
        gallery.failures.add("The answer of optimize", error)
    return parts


def presets(model: Model, answers: str) -> dict[str, np.ndarray]:
    """The candidates' features by name, for the live profiler."""
    found = {}
    with suppress(Exception):  # `answer_parts` says what is wrong
        kept = json.loads(answers or "{}")
        for kind in filter(kept.__contains__, HEADINGS):
            for place, row in enumerate(_points(model, kept[kind]["inputs"])[:MOST_ROWS], 1):
                name = f"point {place} of the front" if kind == "front" else f"candidate {place}"
                found["the optimum" if name == "candidate 1" else name] = row
    return {name: row for name, row in found.items() if np.isfinite(row).all()}


def _points(model: Model, inputs: dict[str, list[Any]]) -> np.ndarray:
    points = model.encoding.encode(pd.DataFrame(inputs))
    return np.where(np.isnan(points), model.encoding.codes, points)  # those do not apply


def _items(
    model: Model, gallery: Gallery, settings: dict[str, Any], inputs: dict[str, list[Any]]
) -> list[Any]:
    question = Question.of(model, DesignSettings(**settings), exploring=False)
    points = _points(model, inputs)
    table = answer(question, points)
    if question.settings.pareto:
        pictures = [gallery.add("front", figures.front, question, table)]
    else:
        cuts = Cuts(question, points[0])
        pictures = [gallery.add(f.__name__, f, cuts) for f in (figures.optimum, figures.region)]
    asked = command_line(["annlab", "optimize", "run=DIR", *question.settings.arguments()])
    return [f"Asked: {asked}", _table(question, table), " ".join(table.attrs["notes"]), *pictures]


def _inputs(values: pd.Series) -> list[str]:
    """In full, since a recipe may lie on a limit."""
    if pd.api.types.is_numeric_dtype(values):
        return even_apart(values.round(decimals_of(np.nan_to_num(values.abs().max()), 6)), 6)
    return [value if isinstance(value, str) else number(value, 6) for value in values]


def _table(question: Question, table: pd.DataFrame) -> Table:
    """A row for each candidate, with each interval beside its value."""
    shown, results = table.head(MOST_ROWS), [*question.model.targets, *question.quantities.formulas]
    cells = {label(name): _inputs(shown[name]) for name in question.model.encoding.names}
    for name in results:
        values = shown[f"{name}_predicted" if name in question.model.targets else name]
        ends = (shown.get(f"{name}_{end}", np.nan * values) for end in ("lower", "upper"))
        size = values.abs().max()
        cells[label(name)] = [
            value + f" ({low} to {high})" * (low != "–")
            for value, low, high in zip(*(even(each, 4, size) for each in (values, *ends)))
        ]
    if "desirability" in shown:
        cells["Desirability"] = [f"{value:.3f}" for value in shown["desirability"]]
    if "chance" in shown:
        cells["Chance (%)"] = even(100 * shown["chance"], 3, 10)
    if "limits_met" in shown:
        cells["Limits met"] = list(shown["limits_met"])
    caption = (
        f"Predictions, with any {100 * question.settings.level:g}% interval for a new measurement."
        + " The chance is that of a new measurement meeting all the limits." * ("chance" in shown)
        + f" These are the first {len(shown)} of {len(table)}." * (len(shown) < len(table))
        + " Confirm a candidate by experiment."
    )
    numbers = [str(place + 1) for place in range(len(shown))]
    if len(shown) > 5:
        return Table(["Candidate", *cells], [*map(list, zip(numbers, *cells.values()))], caption)
    return Table(["Candidate", *numbers], [[name, *own] for name, own in cells.items()], caption)
