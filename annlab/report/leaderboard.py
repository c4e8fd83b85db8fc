"""A sweep's runs, best first, as a table and as text."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from annlab.io.wording import aligned
from annlab.model.metrics import Metrics, SelectionScore
from annlab.report.console import entry, shown
from annlab.report.labels import plain
from annlab.settings.runs import ERROR, METRICS, VALIDATION
from annlab.validation.ranking import rank, selection_scores, units_differ

MOST_SHOWN = 25
SUBSETS = ("cv", "cv_rows", "validation", "test", "train", "all", "external")


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # what leaderboard.csv holds; its index is the job's number
    swept: list[str]
    selection_scores: dict[int, SelectionScore]  # of the ranked jobs
    relative: bool  # whether errors are shares of each target's deviation, rather than in its units
    simulated: bool

    @classmethod
    def read(cls, jobs: dict[Path, dict[str, str]], unfinished: str) -> "Leaderboard":
        """`jobs` gives each folder's swept values; `unfinished` is why one may hold nothing."""
        outcomes = [_outcome(folder, unfinished) for folder in jobs]
        done = {n: metrics for n, metrics in enumerate(outcomes) if isinstance(metrics, dict)}
        scores, relative = selection_scores(done), units_differ(done.values())
        several = len({target for metrics in done.values() for target in metrics["targets"]}) > 1
        ranking, keys = rank(scores, relative), list(next(iter(jobs.values())))
        table = pd.DataFrame(
            {"job": folder.name, **swept} | _results(outcome, several)
            for (folder, swept), outcome in zip(jobs.items(), outcomes)
        )
        table = table.join(ranking).sort_values("rank", kind="stable")
        columns = dict.fromkeys(["rank", "job", *keys, *ranking, "status", "cause", *table])
        simulated = any(metrics["simulated"] for metrics in done.values())
        return cls(table.reindex(columns=list(columns)), keys, scores, relative, simulated)

    @property
    def best(self) -> int | None:
        return int(self.table.index[0]) if self.selection_scores else None

    @property
    def smallest(self) -> int:
        """Among the jobs within one standard error of the best."""
        return int(self.table["selected"].last_valid_index())

    @property
    def measure(self) -> str:
        subsets = " or ".join(self.table["ranked_on"].dropna().unique())
        return f"{subsets} RMSE" + " / the target's deviation" * self.relative

    @property
    def caveat(self) -> str:
        return (
            f"This run was selected as the best of {len(self.selection_scores)} by its "
            f"{self.measure}, so that score is a little optimistic."
        )

    def label(self, number: int) -> str:
        return " ".join(f"{key}={self.table.at[number, key]}" for key in self.swept) or "the job"


def describe_board(board: Leaderboard) -> str:
    table, lines = board.table, [""]
    done = table[table["status"] == "done"]
    if len(done):
        by = f", by {board.measure}" if board.selection_scores else ""
        lines += [f"Leaderboard{' (simulated data)' * board.simulated}{by}", *_printed(board), ""]
    for cause, failed in table.groupby("cause", sort=False):
        names = "; ".join(board.label(number) for number in failed.index[:5])
        more = f" and {len(failed) - 5} more" * (len(failed) > 5)
        lines.append(entry("Failed", f"{names}{more}: {cause}"))
    if unranked := len(done) - len(board.selection_scores):
        text = (
            f"{unranked} jobs cannot be ranked: they have no validation or "
            "cross-validation score, and test rows must not choose a model. Sweep with "
            "split=kfold, or split=holdout and split.validation above 0."
        )
        lines.append(entry("Note", text))
    if len({score["rows"] for score in board.selection_scores.values()}) > 1:
        text = (
            "The jobs were scored on different rows, so part of their difference is chance. The "
            "rows change with the data, seed and split, and in MATLAB's protocol with the "
            "network's size; split=holdout or split=kfold keeps them the same for every size."
        )
        lines.append(entry("Note", text))
    if board.best is not None:
        small = f"{board.label(board.smallest)} (job {table.at[board.smallest, 'job']}) is the "
        lines += [
            entry("Best", f"{board.label(board.best)}. {board.caveat}"),
            entry("Smallest", f"{small}smallest within one standard error of the best."),
        ]
    return "\n".join(lines)


def _printed(board: Leaderboard) -> list[str]:
    done = board.table[board.table["status"] == "done"]
    tests = [name for name in done if name.endswith("test_rmse")]
    tests = tests if len(tests) <= 3 else []  # too wide; they are in the file
    numbers = ["error", "standard_error", "weights"] * bool(board.selection_scores) + tests
    titles = {"standard_error": "+/-"} | dict.fromkeys(tests, "test RMSE")
    rows = [["rank", "job", *board.swept, *(titles.get(name, name) for name in numbers), ""]]
    for place, (_, row) in enumerate(done.astype(object).where(done.notna(), None).iterrows()):
        if place < MOST_SHOWN or row["selected"]:
            forms = {"weights": ",", "standard_error": ".2g"}
            rows.append(
                [shown(row["rank"], ","), row["job"], *row[board.swept]]
                + [shown(row[name], forms.get(name, ".4g")) for name in numbers]
                + [row["selected"] or ""]
            )
    hidden = len(done) + 1 - len(rows)
    if targets := [plain(name.removesuffix(" test_rmse")) for name in tests if " " in name]:
        rows.insert(0, [""] * (len(rows[0]) - len(tests) - 1) + [*targets, ""])
    return aligned(rows, 2 + len(board.swept)) + [f"and {hidden} more"] * bool(hidden)


def _outcome(folder: Path, unfinished: str) -> Metrics | str:
    """A job's metrics, or why it has none."""
    if (folder / ERROR).exists():
        return (folder / ERROR).read_text("utf-8").partition("\n")[0]
    if not (folder / VALIDATION).exists():  # the last file that a run writes
        return unfinished
    metrics = json.loads((folder / METRICS).read_text("utf-8"))
    return "it was interrupted; its model so far is saved" if metrics["interrupted"] else metrics


def _results(metrics: Metrics | str, several: bool) -> dict[str, Any]:
    """A job's scores, with repeats their mean and standard deviation; or why it has none."""
    if isinstance(metrics, str):
        return {"status": "failed", "cause": metrics}
    found = {"status": "done", "simulated": metrics["simulated"]}
    for target, subsets in metrics["targets"].items():
        repeats = metrics["repeats"]["targets"][target] if "repeats" in metrics else {}
        for subset in filter(subsets.get, SUBSETS):
            for score in ("rmse", "mse", "r2", "r"):
                name = f"{target} " * several + f"{subset}_{score}"
                if subset in repeats:
                    summary = repeats[subset][score]
                    found |= {name: summary["mean"], f"{name}_std": summary["std"]}
                else:
                    found[name] = subsets[subset][score]
    return found
