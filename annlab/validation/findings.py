"""What a reader of the scores must know, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from annlab.data.dataset import Dataset
from annlab.data.wild_inputs import wild_values
from annlab.model.metrics import Metrics
from annlab.model.run import Run
from annlab.validation.declared import contradictions
from annlab.validation.scores import score

RIVALS = {"mean": "The mean alone", "linear": "A linear fit", "quadratic": "A quadratic fit"}
DECLARED = {"nothing": "with nothing declared", "derived": "with the derived inputs"}
DECLARED |= {"known": "with the known values", "directions": "with the directions"}
AS_GOOD = 1.03  # a simpler fit whose RMSE is within this factor
UNSTABLE = 2  # least squares' RMSE over that of the same fit with shrunk coefficients
NEAR_ZERO = 0.1  # an R2 under which the RMSE is within about 5% of the standard deviation


def findings_of(run: Run) -> list[str]:
    metrics, found = run.metrics, []
    if run.dataset.simulated:
        found.append("The data are simulated: they show how annlab works, and reproduce no paper.")
    if metrics["interrupted"]:
        found.append("Training was interrupted. The model holds the best weights found by then.")
    if run.headline == "train":
        found.append(
            "No rows were held out, so no score here tells how well new data is predicted."
        )
    if run.split == "matlab":
        found.append(
            "This is MATLAB's protocol: it scales on all rows, and scores on a single split that "
            "ignores replicates and curves. Run without it for a score that can be relied on."
        )
    found += [*odd_cells(run), *_declared(metrics)]
    for target in _compared(metrics):
        errors = _errors(metrics, target)
        # The simplest fit that is about as good as the best.
        rival = next(name for name in errors if errors[name] <= AS_GOOD * min(errors.values()))
        if rival in ("linear", "quadratic") and rival != metrics.get("model", {}).get("family"):
            found.append(_comparison(target, rival, errors))
    return [*found, *no_better_than_mean(metrics), *_unstable(metrics)]


def odd_cells(run: Run) -> Iterator[str]:
    """The targets that were set aside or are extreme, and inputs that look wrong."""
    for key in ("outliers", "extremes"):
        for target, rows in run.metrics[key].items():
            yield _odd_values(run, target, rows, key == "outliers")
    yield from _wild_inputs(run.dataset)
    yield from run.metrics.get("denials", [])
    yield from contradictions(run)


def _declared(metrics: Metrics) -> Iterator[str]:
    for target, stages in metrics.get("declared", {}).items():
        errors = {stage: scores["rmse"] for stage, scores in stages.items()}
        if None not in errors.values():
            steps = [f"{_rounded(error)} {DECLARED[stage]}" for stage, error in errors.items()]
            yield f"The {metrics['headline']} RMSE of {target} is {', then '.join(steps)}."


def no_better_than_mean(metrics: Metrics) -> list[str]:
    """A warning for each target of which the model has learnt next to nothing."""
    found = []
    for target in _compared(metrics):
        errors, r2 = _errors(metrics, target), metrics["targets"][target][metrics["headline"]]["r2"]
        if errors["mean"] <= AS_GOOD * errors["model"]:
            found.append(_comparison(target, "mean", errors))
        elif r2 is not None and r2 < NEAR_ZERO:
            verdict = "hardly" if r2 > 0 else "no"
            found.append(
                f"The model predicts {target} {verdict} better than the mean alone (R2 {r2:.2f})."
            )
    return found


def _unstable(metrics: Metrics) -> Iterator[str]:
    """Why model=linear or quadratic can lose to the rival of its own name."""
    family = metrics.get("model", {}).get("family", "")
    for target in _compared(metrics) if family in RIVALS else ():
        errors = _errors(metrics, target)
        if errors["model"] > UNSTABLE * errors[family]:
            yield (
                f"Do not predict {target} with this model. It is plain least squares, which goes "
                "wild on new rows when its terms are many or its inputs move together. Its RMSE is "
                f"{_rounded(errors['model'])}, where the {family} fit in the table, which shrinks "
                f"its coefficients, has {_rounded(errors[family])}. Train again without "
                f"model={family}, or name a few inputs in dataset.inputs."
            )


def _rounded(value: float) -> str:
    """To three digits, and written out in the thousands."""
    return f"{float(f'{value:.3g}'):g}"


def _compared(metrics: Metrics) -> list[str]:
    """The targets that have rivals. An extreme value swamps every fit's score alike."""
    swamped = metrics.get("outliers", {}) | metrics.get("extremes", {})
    return [
        target
        for target in metrics["baselines"]
        if target not in swamped and None not in _errors(metrics, target).values()
    ]


def _errors(metrics: Metrics, target: str) -> dict[str, float]:
    """Each fit's RMSE on the same unseen rows, simplest first."""
    rivals = {rival: metrics["baselines"][target][rival]["rmse"] for rival in RIVALS}
    return rivals | {"model": metrics["targets"][target][metrics["headline"]]["rmse"]}


def _comparison(target: str, rival: str, errors: dict[str, float]) -> str:
    theirs, ours = errors[rival], errors["model"]
    verdict = "better than" if AS_GOOD * theirs < ours else "about as well as"
    return (
        f"{RIVALS[rival]} predicts {target} {verdict} the model does "
        f"(RMSE {_rounded(theirs)} against {_rounded(ours)})."
    )


def _odd_values(run: Run, target: str, numbers: list[int], set_aside: bool) -> str:
    place, measured = run.model.targets.index(target), run.dataset.y[target].to_numpy()
    odd, expected = np.isin(run.dataset.row_numbers, numbers), run.predictions["all"].predicted
    rows = "; ".join(
        f"row {run.dataset.row_numbers[row]} has {measured[row]:.4g} where the model gives "
        f"{expected[row, place]:.3g}"
        for row in np.flatnonzero(odd)[:10]
    )
    rows += f" (metrics.json lists all {len(numbers)})" if len(numbers) > 10 else ""
    held = run.predictions[run.headline].predicted[:, place]
    scores = "The scores count such values"
    if (rest := score(np.where(odd | np.isnan(held), np.nan, measured), held)["rmse"]) is not None:
        scores += f"; without them the {run.headline} RMSE is {_rounded(rest)}"
    if set_aside:
        return (
            f"Set aside as an outlier of {target}, since no row near it bears it out: {rows}. "
            f"Predictions near it say so. {scores}. If it is mistyped, correct it; if it is real, "
            "add model.outliers=keep."
        )
    missed = any(each.target == target and not each.set_aside for each in run.model.outliers)
    reach = " Where the model cannot fit one, predictions near it say so." * missed
    return f"Kept as measured, though extreme for {target}: {rows}.{reach} {scores}."


def _wild_inputs(dataset: Dataset) -> Iterator[str]:
    for name, column in dataset.measured.select_dtypes(float).items():
        if (wild := wild_values(values := column.dropna().to_numpy())).any():
            cells = zip(dataset.row_numbers[column.notna()][wild], values[wild])
            rows = "; ".join(f"row {number} has {value:g}" for number, value in cells)
            yield (
                f"The input {name} may be mistyped: {rows}, where the others run from "
                f"{values[~wild].min():g} to {values[~wild].max():g}. It was used as it stands, "
                "and can spoil the fit. If it is wrong, correct it and train again."
            )
