"""What a reader of the scores must know, in plain sentences."""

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
    for target, rivals in metrics["baselines"].items():
        ours = metrics["targets"][target][run.headline]["rmse"]
        for rival, name in RIVALS.items():
            if ours is not None and rivals[rival]["rmse"] <= AS_GOOD * ours:
                found.append(
                    f"{name} predicts {target} as well as the networks do "
                    f"(RMSE {rivals[rival]['rmse']:.3g} against {ours:.3g})."
                )
                break
    return found
