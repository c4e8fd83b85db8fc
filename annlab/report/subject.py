"""One target of a run, arranged for drawing and describing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annlab.explain.tables import sample
from annlab.model.run import Run
from annlab.report.labels import label, plain, unit
from annlab.validation.held_out import is_rescored

MOST_POINTS = 3000  # of a subset in a figure; more would only hide each other
WORST_POINTS = 100  # of those, the ones with the largest errors
ORDER = ("train", "validation", "test", "cv", "cv_rows", "external", "all")


def subset_names(run: Run) -> dict[str, str]:
    """A reader's name for each subset that was scored, in the order of the report."""
    names = {"train": "Training", "validation": "Validation", "test": "Test"}
    names |= {"cv": "Cross-validation", "external": "External", "all": "All rows"}
    if "cv_rows" in run.predictions:
        names |= {"cv": "Groups held out", "cv_rows": "Rows held out"}
    if is_rescored(run):
        names["test"] = "These rows"
    scored = [subset for subset in ORDER if subset in run.predictions]
    if "train" in scored and not {"validation", "test"} & set(scored):
        scored = [subset for subset in scored if subset != "all"]  # it would repeat `train`
    return {subset: names[subset] for subset in scored}


@dataclass(frozen=True)
class Subject:
    run: Run
    target: str

    @property
    def place(self) -> int:
        return self.run.model.targets.index(self.target)

    @property
    def label(self) -> str:
        return label(self.target)

    @property
    def measured(self) -> str:
        """The word for the table's own values."""
        return "Simulated" if self.run.dataset.simulated else "Measured"

    def axis(self, word: str) -> str:
        """Such as "Predicted compressive strength (MPa)"."""
        words = plain(self.target)
        return f"{word} {words}" + f" ({unit(self.target)})" * (words != self.target)

    @property
    def scores(self) -> dict[str, dict[str, Any]]:
        return self.run.metrics["targets"][self.target]

    @cached_property
    def points(self) -> dict[str, pd.DataFrame]:
        """By subset, the rows with a value and a prediction, indexed by their position."""
        found = {}
        for subset in subset_names(self.run):
            dataset = self.run.dataset.external if subset == "external" else self.run.dataset
            assert dataset is not None
            ends = self.run.predictions[subset]
            rows = pd.DataFrame(
                {"row": dataset.row_numbers, "subset": subset}
                | {"measured": dataset.y[self.target].to_numpy(float)}
                | {k: getattr(ends, k)[:, self.place] for k in ("predicted", "lower", "upper")}
            )
            rows = rows.assign(residual=rows["measured"] - rows["predicted"])
            if (usable := np.isfinite(rows["residual"])).any():
                found[subset] = rows[usable]
        return found

    @cached_property
    def judged(self) -> dict[str, pd.DataFrame]:
        """The `points` that show each row once, under the hardest test that it was put to."""
        parts = ["cv"] if "cv" in self.points else ["train", "validation", "test"]
        parts = [subset for subset in [*parts, "external"] if subset in self.points]
        return {subset: self.points[subset] for subset in parts} or self.points


def drawn(rows: pd.DataFrame) -> pd.DataFrame:
    """The `points` to draw of one subset: of many, a sample that keeps the worst."""
    if len(rows) <= MOST_POINTS:
        return rows
    worst = np.argsort(-rows["residual"].abs().to_numpy())[:WORST_POINTS]
    return rows.iloc[np.union1d(sample(len(rows), MOST_POINTS - WORST_POINTS), worst)]


def sample_note(subsets: dict[str, pd.DataFrame]) -> str:
    """What a caption says about `drawn`."""
    if all(len(rows) <= MOST_POINTS for rows in subsets.values()):
        return ""
    return (
        f" Of a subset with over {MOST_POINTS:,} rows, a random sample and the {WORST_POINTS} "
        "largest errors are drawn."
    )
