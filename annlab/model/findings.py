"""What a reader of the scores must know, in plain sentences."""

import numpy as np

from annlab.model.metrics import score
from annlab.model.run import Run

RIVALS = {"mean": "The mean alone", "linear": "A linear fit", "quadratic": "A quadratic fit"}
AS_GOOD = 1.03  # a simpler fit whose RMSE is within this factor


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
    found += [_typo(run, target, rows) for target, rows in metrics["typos"].items()]
    for target, rivals in metrics["baselines"].items():
        if target in metrics["typos"]:  # it swamps every fit's score alike
            continue
        ours = metrics["targets"][target][run.headline]["rmse"]
        for rival, name in RIVALS.items():
            if ours is not None and rivals[rival]["rmse"] <= AS_GOOD * ours:
                found.append(
                    f"{name} predicts {target} as well as the networks do "
                    f"(RMSE {rivals[rival]['rmse']:.3g} against {ours:.3g})."
                )
                break
    return found


def _typo(run: Run, target: str, numbers: list[int]) -> str:
    place, measured = run.model.targets.index(target), run.dataset.y[target].to_numpy()
    odd, expected = np.isin(run.dataset.row_numbers, numbers), run.predictions["all"].predicted
    rows = "; ".join(
        f"row {run.dataset.row_numbers[row]} has {measured[row]:.4g} where about "
        f"{expected[row, place]:.3g} is expected"
        for row in np.flatnonzero(odd)[:10]
    )
    more = f" (metrics.json lists all {len(numbers)})" if len(numbers) > 10 else ""
    held = run.predictions[run.headline].predicted[:, place]
    rest = score(np.where(odd | np.isnan(held), np.nan, measured), held)["rmse"]
    return (
        f"{target} looks mistyped: {rows}{more}. The model was fitted without it, but the scores "
        f"count it; without it the {run.headline} RMSE is {rest:.3g}. Correct it and train again."
    )
