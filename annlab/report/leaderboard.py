"""A sweep's runs, best first: by cross-validation or validation rows, never by test rows."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annlab.report.console import aligned, entry, shown
from annlab.report.labels import plain
from annlab.settings.runs import ERROR

MOST_SHOWN = 25
SUBSETS = ("cv", "cv_rows", "validation", "test", "train", "all", "external")


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # what leaderboard.csv holds; its index is the job's number
    swept: list[str]
    standings: dict[int, dict[str, Any]]  # of the ranked jobs
    relative: bool  # whether errors are shares of each target's deviation, rather than in its units
    simulated: bool

    @classmethod
    def read(cls, jobs: dict[Path, dict[str, str]], unfinished: str) -> "Leaderboard":
        """`jobs` gives each folder's swept values; `unfinished` is why one may hold nothing."""
        outcomes = [_outcome(folder, unfinished) for folder in jobs]
        done = {n: metrics for n, metrics in enumerate(outcomes) if isinstance(metrics, dict)}
        standings = {n: m["standing"] for n, m in done.items() if _can_rank(m["standing"])}
        several = len({target for m in done.values() for target in m["targets"]}) > 1
        relative = several or len({metrics["source"] for metrics in done.values()}) > 1
        rows = []
        for number, ((folder, swept), outcome) in enumerate(zip(jobs.items(), outcomes)):
            row: dict[str, Any] = {"job": folder.name, **swept}
            if number in standings:
                row |= _ranking(standings[number], relative)
            if isinstance(outcome, str):
                rows.append(row | {"status": "failed", "cause": outcome})
            else:
                rows.append(row | {"status": "done"} | _scores(outcome, several))
        swept_keys = list(next(iter(jobs.values())))
        first = ["rank", "job", *swept_keys, "ranked_on", "error", "standard_error", "weights"]
        first += ["selected", "status", "cause"]
        table = pd.DataFrame(rows)
        table = table.reindex(columns=[*first, *(name for name in table if name not in first)])
        table = _ranked(table.sort_values(["error", "weights"], kind="stable"))
        simulated = any(metrics["simulated"] for metrics in done.values())
        return cls(table, swept_keys, standings, relative, simulated)

    @property
    def best(self) -> int | None:
        return int(self.table.index[0]) if self.standings else None

    @property
    def smallest(self) -> int:
        """Among the jobs within one standard error of the best (Breiman and others, 1984)."""
        return _smallest(self.table)

    @property
    def measure(self) -> str:
        subsets = " or ".join(self.table["ranked_on"].dropna().unique())
        return f"{subsets} RMSE" + " / the target's deviation" * self.relative

    @property
    def caveat(self) -> str:
        return (
            f"This run was selected as the best of {len(self.standings)} by its {self.measure}, so "
            "that score is a little optimistic."
        )

    def label(self, number: int) -> str:
        return " ".join(f"{key}={self.table.at[number, key]}" for key in self.swept) or "the job"


def describe_board(board: Leaderboard) -> str:
    table, lines = board.table, [""]
    done = table[table["status"] == "done"]
    if len(done):
        by = f", by {board.measure}" if board.standings else ""
        lines += [f"Leaderboard{' (simulated data)' * board.simulated}{by}", *_printed(board), ""]
    for cause, failed in table.groupby("cause", sort=False):
        names = "; ".join(board.label(number) for number in failed.index[:5])
        more = f" and {len(failed) - 5} more" * (len(failed) > 5)
        lines.append(entry("Failed", f"{names}{more}: {cause}"))
    if len(done) > len(board.standings):
        text = (
            f"{len(done) - len(board.standings)} jobs cannot be ranked: they have no validation or "
            "cross-validation score, and test rows must not choose a model. Sweep with "
            "split=kfold, or split=holdout and split.validation above 0."
        )
        lines.append(entry("Note", text))
    if len({standing["rows"] for standing in board.standings.values()}) > 1:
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
    numbers = ["error", "standard_error", "weights"] * bool(board.standings) + tests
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


def _outcome(folder: Path, unfinished: str) -> dict[str, Any] | str:
    """A job's metrics, or why it has none."""
    if (folder / ERROR).exists():
        return (folder / ERROR).read_text("utf-8").partition("\n")[0]
    if not (folder / "validation.safetensors").exists():  # the last file that a run writes
        return unfinished
    metrics = json.loads((folder / "metrics.json").read_text("utf-8"))
    return "it was interrupted; its model so far is saved" if metrics["interrupted"] else metrics


def _can_rank(standing: dict[str, Any]) -> bool:
    errors = [each["rmse"] for each in standing["targets"].values()]
    return bool(errors) and None not in errors


def _ranking(standing: dict[str, Any], relative: bool) -> dict[str, Any]:
    """Several targets count equally. Their errors are taken to move together, which is cautious."""
    pairs = [
        np.array([each["rmse"], each["error"]]) / (each["deviation"] if relative else 1)
        for each in standing["targets"].values()
    ]
    error, standard_error = np.mean(pairs, axis=0)
    return {
        "ranked_on": standing["subset"],
        "error": error,
        "standard_error": standard_error,
        "weights": standing["weights"],
    }


def _scores(metrics: dict[str, Any], several: bool) -> dict[str, Any]:
    """With repeats, their mean and standard deviation."""
    found = {"simulated": metrics["simulated"]}
    for target, subsets in metrics["targets"].items():
        repeats = metrics.get("repeats", {"targets": {target: {}}})["targets"][target]
        for subset in filter(subsets.get, SUBSETS):
            for score in ("rmse", "mse", "r2", "r"):
                name = f"{target} " * several + f"{subset}_{score}"
                if subset in repeats:
                    summary = repeats[subset][score]
                    found |= {name: summary["mean"], f"{name}_std": summary["std"]}
                else:
                    found[name] = subsets[subset][score]
    return found


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    ranks = table["error"].rank(method="first").astype("Int64")
    selected = pd.Series(None, table.index, object)
    if ranks.count():
        selected[_smallest(table)] = "smallest"
        selected.iloc[0] = "best"
    return table.assign(rank=ranks, selected=selected, weights=table["weights"].astype("Int64"))


def _smallest(table: pd.DataFrame) -> int:
    limit = table["error"].iloc[0] + table["standard_error"].iloc[0]
    return int(table["weights"][table["error"] <= limit].idxmin())
