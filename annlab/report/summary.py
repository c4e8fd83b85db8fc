"""A model in brief: as text on a console, and as tables in a notebook."""

from typing import Any

from annlab.model.model import Model
from annlab.model.run import Run
from annlab.report import tables
from annlab.report.confirmation import verdicts
from annlab.report.console import describe_data, describe_run, describe_surfaces, entry
from annlab.report.labels import label
from annlab.report.learnt import Learnt
from annlab.report.opening import cautions, opening
from annlab.report.subject import Subject
from annlab.report.templates import template
from annlab.validation.held_out import is_rescored


class Summary(str):
    """Text, which shows itself without quotes."""

    content: dict[str, Any]  # of its display

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return template("summary.html").render(self.content)


def of_run(run: Run) -> Summary:
    model, dataset = run.model, run.dataset
    measured = []
    if is_rescored(run):
        measured = verdicts(model, model.predict_table(dataset.coded.join(dataset.y)))
    lines = [describe_data(dataset), describe_run(run), *(entry("Measured", m) for m in measured)]
    summary, subjects = Summary("\n".join(lines).rstrip()), [Subject(run, t) for t in model.targets]
    summary.content = {
        "facts": _facts(model) | {"Rows": f"{len(dataset.x):,}. {dataset.grouping.description}"},
        "targets": [(label(s.target), opening(s, Learnt()), tables.scores(s)) for s in subjects],
        "analysis": "\n".join(describe_surfaces(run)).strip(),
        "notes": [*measured, *dataset.notes, *cautions(run, Learnt())],
    }
    return summary


def of_model(model: Model) -> Summary:
    notes = ["It was fitted to simulated data."] * model.simulated
    notes.append("It comes without rows and scores. To score it, give summary a table.")
    lines = [*_facts(model).items(), *(("Note", note) for note in notes)]
    summary = Summary("\n".join(entry(*line) for line in lines))
    summary.content = {"facts": _facts(model), "notes": notes}
    return summary


def _facts(model: Model) -> dict[str, str]:
    inputs = ", ".join(model.encoding.names)
    return {"Predicts": ", ".join(model.targets), "From": inputs, "Model": model.describe()}
