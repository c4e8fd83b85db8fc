"""The response surfaces of a data set, and of a run."""

import numpy as np
import pandas as pd

from annlab.data.dataset import Dataset
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.surface.analysis import ResponseSurface
from annlab.surface.coding import Coding
from annlab.surface.fitted import Experiment, is_affordable


def inputs_of(model: Model, dataset: Dataset) -> np.ndarray:
    """(rows, inputs) what the surface is a polynomial in."""
    return model.expansion.array(model.encoding.encode(dataset.coded), model.encoding)


def experiment_of(model: Model, dataset: Dataset) -> Experiment | None:
    """None if the surface would have too many terms to analyse."""
    numeric, planned = model.expanded.numeric, dataset.planned
    if not is_affordable(len(dataset.x), len(numeric), len(numeric) if planned else numeric.sum()):
        return None
    features = inputs_of(model, dataset)
    weights = np.ones(len(features)) if dataset.weights is None else dataset.weights
    blocks = None if dataset.blocks is None else dataset.blocks.iloc[:, 0].factorize()[0]
    # A run whose setting was not recorded is no evidence, unless most are like that.
    complete = ~_estimated(model, dataset)
    used = complete if planned and complete.mean() > 0.5 else np.ones(len(features), bool)
    constraints = model.domain.firm if model.domain else ()
    coding = Coding.of(features[used], model.expanded, model.encoding, constraints)
    return Experiment.of(coding, features, weights * used, blocks, planned)


def _estimated(model: Model, dataset: Dataset) -> np.ndarray:
    """(rows,) whether a blank hides one of its inputs."""
    return np.any(model.encoding.gaps(model.encoding.encode(dataset.coded)), axis=1)


def wants_surface(dataset: Dataset, family: str | None) -> bool:
    return family == "quadratic" or dataset.planned or dataset.blocks is not None


def response_surfaces(
    model: Model, dataset: Dataset, alpha: float | None, rows: np.ndarray | None = None
) -> dict[str, ResponseSurface]:
    """For each target, from these `rows` or from all. Empty if there are too many terms."""
    if (experiment := experiment_of(model, dataset)) is None:
        return {}
    features, found = inputs_of(model, dataset), {}
    for target in model.targets:
        y = dataset.y[target].to_numpy(float)
        own = experiment.usable(y, np.arange(len(y)) if rows is None else rows)
        found[target] = ResponseSurface(
            target,
            experiment.surface(y, own, alpha),
            features[own],
            experiment.variables[own],
            y[own],
            experiment.weights[own],
            dataset.row_numbers[own],
            None if dataset.blocks is None else dataset.blocks.iloc[own, 0].to_numpy(),
            grouped=dataset.grouping.groups is not None,
            derived=bool(experiment.coding.computed),
            declared=bool(model.known or model.directions),
            estimated=(*dataset.row_numbers[_estimated(model, dataset) & np.isfinite(y)].tolist(),),
        )
    return found


def surfaces_of(run: Run) -> dict[str, ResponseSurface]:
    """Those that a run reports: of a designed table, or of `model=quadratic`, which they equal."""
    family = run.metrics.get("model", {}).get("family")  # none if the model was only scored here
    if not (family and wants_surface(run.dataset, family)):
        return {}
    return response_surfaces(run.model, run.dataset, run.settings.model.alpha, surface_rows(run))


def surface_rows(run: Run) -> np.ndarray | None:
    """All, unless the surface is the saved model and that was fitted to a part."""
    part = run.settings.split.name in ("holdout", "matlab")
    quadratic = run.settings.model.name == "quadratic"
    return np.flatnonzero(run.subsets == "train") if part and quadratic else None


def anova_table(surfaces: dict[str, ResponseSurface]) -> pd.DataFrame:
    return pd.concat([each.anova for each in surfaces.values()], ignore_index=True)
