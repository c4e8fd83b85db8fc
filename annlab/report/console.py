"""What a run prints: the data that it used, its scores, and where its files are."""

import shutil
import sys
import textwrap
from collections import Counter
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from annlab.constraints.setting import argument_of, in_brief
from annlab.data.dataset import Dataset
from annlab.io.wording import aligned
from annlab.report.digits import decimals_of, error_digits
from annlab.report.labels import fit_decimals
from annlab.settings.shell import typed
from annlab.validation.held_out import by_groups, by_runs, is_rescored

if TYPE_CHECKING:
    from annlab.model.run import Run

# The formats are for MATLAB's protocol, whose scores are compared with MATLAB's digit by digit.
COLUMNS = {
    "n": ("rows", ","),
    "r": ("R", ".5f"),
    "r2": ("R2", ".4f"),
    "mse": ("MSE", ".6g"),
    "rmse": ("RMSE", ".4g"),
    "mae": ("MAE", ".4g"),
    "mbe": ("MBE", ".2g"),
    "mape": ("MAPE %", ".3g"),
}
LONGEST_SETTING = 600  # letters; more would push the scores off the screen
RIVALS = {"mlp": "its networks alone", "gp": "its Gaussian process alone"}
RIVALS |= {"mean": "the mean", "linear": "linear fit", "quadratic": "quadratic fit"}


def describe_data(dataset: Dataset) -> str:
    categories = dataset.x.select_dtypes(exclude="number").nunique()
    inputs = [f"{n} ({categories[n]} categories)" if n in categories else n for n in dataset.x]
    lines = [
        entry("Data", _source(dataset)),
        entry("Predicts", ", ".join(dataset.y.columns)),
        entry("From", ", ".join(inputs)),
        entry("Groups", dataset.grouping.description),
        *(entry("Note", note) for note in dataset.notes),
    ]
    if external := dataset.external:
        lines += [entry("External", text) for text in (_source(external), *external.notes)]
    return "\n".join(lines)


def describe_run(run: "Run") -> str:
    model = run.metrics["model"]
    lines = [entry("Model", model["description"])]
    if optimizer := model.get("optimizer"):
        counts = Counter(model["stops"]).most_common()
        stops = [_reason(run, why) + f" ({n} of them)" * (len(counts) > 1) for why, n in counts]
        epochs = f"each within {model['epochs']} epochs"
        if model["networks"] == 1:
            epochs = f"after {model['epochs']} epochs (the best was {model['best_epoch']})"
        trained = "; the networks were trained" if len(run.model.families) > 1 else ", trained"
        lines = [
            entry("Model", f"{model['description']}{trained} by {optimizer}"),
            entry("Stopped", f"{epochs}, because {', or '.join(stops)}"),
        ]
    lines += _formulas(run)
    for target in run.metrics["targets"]:
        lines += ["", _headline(run, target), *_scores(run, target), *_repeats(run, target)]
    lines += describe_surfaces(run)
    notes = [entry("Note", finding) for finding in run.findings]
    return "\n".join([*lines, "", *notes])


def _reason(run: "Run", stop: str) -> str:
    """Reaching epochs that annlab itself chose is no failure to converge."""
    from annlab.fitting.choose import optimizer_of
    from annlab.optim.training import Stop

    chosen = run.settings.optimizer.max_epochs is None and optimizer_of(run.settings).uses_prior
    planned = chosen and stop == Stop.EPOCHS.value
    return "that is the training planned for a table of this size" if planned else stop


def describe_ranking(ranked: pd.DataFrame) -> str:
    """`ranked` is what `explain.ranking` returns."""
    from annlab.explain.study import importance_named

    lines = []
    for target, rows in ranked.groupby("target", sort=False):
        intervals = ", with 95% intervals" * bool(rows["low"].notna().any())
        lines.append(f"{target}, by {importance_named(rows['method'].iloc[0]).meaning}{intervals}:")
        table = aligned([[name, shown(value)] for name, value in zip(rows["input"], rows["value"])])
        for line, low, high in zip(table, rows["low"], rows["high"]):
            ends = f"  ({shown(low, '.3g')} to {shown(high, '.3g')})" if low <= high else ""
            lines.append(f"  {line}{ends}")
        lines.append("")
    return "\n".join(lines)


def describe_files(folder: Path, dataset: Dataset) -> str:
    """Forward slashes work on Windows too, and need no quotes."""
    run, report = typed(f"run={folder.as_posix()}"), folder / "report.html"
    suffix = "xlsx" if dataset.spreadsheet else "csv"
    lines = {"Saved": folder, "Report": report} if report.exists() else {"Saved": folder}
    commands = {
        "Predict": f"annlab predict {run} input=new.{suffix} output=predicted.{suffix}",
        "History": f"tensorboard --logdir {typed(folder.as_posix())}",
    }
    return "\n".join(f"{label:<10}{text}" for label, text in (lines | commands).items())


def entry(label: str, text: str) -> str:
    """Wrapped on a terminal; in a log, a sentence stays on one line."""
    return textwrap.fill(
        text,
        shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize,
        initial_indent=f"{label:<10}",
        subsequent_indent=" " * 10,
        break_long_words=False,
        break_on_hyphens=False,
    )


def shown(value: float | None, form: str = ".4g") -> str:
    """A dash for a score that is undefined, and no exponent for one in the thousands."""
    if value is None:
        return "-"
    if abs(value) >= 1e5 and form != ",":
        return f"{value:.3e}"
    return f"{value:.0f}" if "e+" in (text := format(value, form)) else text


def _score(run: "Run", scores: dict[str, Any], key: str) -> str:
    """With the digits that its rows bear."""
    value = scores[key]
    if run.split == "matlab" or key == "n" or value is None or not isfinite(value):
        return shown(value, COLUMNS[key][1])
    if key in ("r", "r2") and value > -10:
        return f"{value:.{fit_decimals(value)}f}"
    digits = error_digits(scores["n"])
    decimals = decimals_of(value, digits)
    if key == "mbe":  # it is known no better than the RMSE
        decimals = decimals_of(scores["rmse"], digits)
    if not -3 < decimals < 7:
        return f"{value:.{digits - 1}e}"
    return f"{round(value, decimals) + 0.0:.{max(decimals, 0)}f}"


def _formulas(run: "Run") -> list[str]:
    """The constraints are never wrapped, so that they can be pasted."""
    derived, domain = run.model.expansion.derived, run.model.domain
    lines = [entry("Derived", f"{name} = {formula}") for name, formula in derived.items()]
    if texts := domain and domain.setting:
        line = argument_of(texts)
        brief = entry("Obeys", f"{in_brief(texts)}. annlab.load(RUN).domain.setting lists all.")
        lines.append(f"{'Obeys':<10}{line}" if len(line) <= LONGEST_SETTING else brief)
    return lines


def describe_surfaces(run: "Run") -> list[str]:
    from annlab.model.surfaces import surfaces_of

    if run.settings.model.name != "quadratic":
        return []
    if not (surfaces := surfaces_of(run)):
        return ["", entry("Note", "With so many terms, there is no equation or ANOVA.")]
    return [line for surface in surfaces.values() for line in ("", str(surface))]


def _source(dataset: Dataset) -> str:
    count, read = len(dataset.x), len(dataset.table)
    rows = f"{count:,} rows" if count == read else f"{count:,} of its {read:,} rows"
    return f"{dataset.source}: " * bool(dataset.source) + rows + ", simulated" * dataset.simulated


def _headline(run: "Run", target: str) -> str:
    from annlab.fitting.choose import optimizer_of

    scores = run.metrics["targets"][target][run.headline]
    unit = "groups" if by_groups(run) else "rows"
    folds = (
        "each run left out in turn" if by_runs(run) else f"{len(run.folds)}-fold cross-validation"
    )
    where = {
        "cv": f"unseen {unit} ({folds})",
        "test": "these rows" if is_rescored(run) else f"unseen test {unit}",
        "validation": f"validation {unit}"
        + ", which stopped it" * optimizer_of(run.settings).stops_early,
        "train": "the rows that it was trained on",
    }[run.headline]
    return (
        f"{target}: RMSE {_score(run, scores, 'rmse')}, R2 {_score(run, scores, 'r2')} on {where}"
    )


def _scores(run: "Run", target: str) -> list[str]:
    subsets, headline = dict(run.metrics["targets"][target]), run.headline
    if "all" in subsets and subsets["all"] == subsets["train"]:
        del subsets["all"]
    names = {"cv": "cv (new groups)", "cv_rows": "cv_rows (known groups)"} if by_groups(run) else {}
    rows: dict[str, dict[str, Any]] = {f"> {names.get(headline, headline)}": subsets.pop(headline)}
    for rival, scores in run.metrics["baselines"].get(target, {}).items():
        rows[f"    {RIVALS[rival]}"] = scores | {"r": None} if rival == "mean" else scores
    if "scrambled" in run.metrics:
        rows["    scrambled target"] = run.metrics["scrambled"][target]
    for subset in sorted(subsets, key=lambda subset: subset != "cv_rows"):
        rows[f"  {names.get(subset, subset)}"] = subsets[subset]
    for label, scores in rows.items():
        if scores["mbe"] and abs(scores["mbe"]) < 1e-9 * scores["rmse"]:  # only rounding
            rows[label] = scores | {"mbe": 0}
    cells = [
        [label, *(_score(run, scores, key) for key in COLUMNS)] for label, scores in rows.items()
    ]
    return aligned([["", *(title for title, _ in COLUMNS.values())], *cells])


def _repeats(run: "Run", target: str) -> list[str]:
    if "repeats" not in run.metrics:
        return []
    seeds, subsets = run.metrics["repeats"]["seeds"], run.metrics["repeats"]["targets"][target]
    count = run.metrics["targets"][target][run.headline]["n"]

    def spread(name: str, found: dict[str, Any]) -> str:
        mean = _score(run, {name: found["mean"], "n": count}, name)
        return f"{name.upper()} {mean} +/- {shown(found['std'], '.2g')}"

    rows = [
        [f"  {subset}", *(spread(name, scores[name]) for name in ("rmse", "r2"))]
        for subset, scores in sorted(subsets.items(), key=lambda item: item[0] != run.headline)
    ]
    title = f"Mean and standard deviation of {len(seeds)} seeds (the first is above, and saved):"
    return [title, *aligned(rows, 3)]
