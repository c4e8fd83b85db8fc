"""The classical response surface of a table, and how it compares with networks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.designs import MOST_RUNS
from annlab.data.frames import dataset_from_frames
from annlab.explain.tables import measured_rows
from annlab.io.columns import match_column
from annlab.model.file import model_of, run_of
from annlab.model.run import Run
from annlab.model.surfaces import response_surfaces, surface_rows
from annlab.nn.mlp import MLP
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings, OptimizerSettings
from annlab.surface.analysis import ResponseSurface
from annlab.surface.fitted import MOST_TERMS
from annlab.validation.train import train_run


def response_surface(
    source: Any, table: pd.DataFrame | None = None, target: str | None = None, reduce: Any = None
) -> ResponseSurface:
    """The equation, ANOVA, statistics and stationary point of a quadratic in a model's inputs.

    `source` is a fitted `Regressor`, a run or its folder, whose own rows are used; or any model,
    with a `table` of its inputs and targets. Of several targets, name one. `reduce` is as
    `model.reduce`, and by default as it was in training.
    """
    model, rows, alpha = model_of(source), None, None
    if table is None:
        run = run_of(source)
        dataset, rows, alpha = run.dataset, surface_rows(run), run.settings.model.alpha
    else:
        features, y, usable = measured_rows(model, table)
        x = model.encoding.decode(model.expansion.array(features, model.encoding))
        others = table.iloc[usable].reset_index(drop=True)
        others = others.drop(columns=[*x, *model.targets], errors="ignore")
        dataset = dataset_from_frames(
            x.join(others),
            pd.DataFrame(y, columns=model.targets),
            inputs=list(x),
            categorical=[column.name for column in model.encoding.inputs if column.levels],
        )
    if target is None and len(model.targets) > 1:
        raise UserError(
            f"The model predicts {', '.join(model.targets)}. Name one, as in "
            f"target={model.targets[0]!r}."
        )
    target = match_column(target or model.targets[0], model.targets)
    alpha = alpha if reduce is None else ModelSettings(reduce=reduce).alpha
    if not (found := response_surfaces(model, dataset, alpha, rows)):
        raise UserError(
            f"A quadratic in these inputs has too many terms to analyse (at most {MOST_TERMS}, and "
            "fewer on a long table). Fit a model of fewer inputs."
        )
    return found[target]


def surface_comparison(source: Any) -> pd.DataFrame:
    """Each held-out row's `measured` value and its prediction by the `surface` and the `networks`.

    Columns `target, row, measured, surface, networks`, and `model` if that is neither. If the run
    has no networks and is a design or as small, they are trained here, on the same folds.
    """
    run = run_of(source)
    if "quadratic" not in run.rivals:
        return pd.DataFrame(columns=["target", "row", "measured", "surface"])
    own, family = run.predictions[run.headline].predicted, run.settings.model.name
    apart = run.dataset.planned and (run.model.known or run.model.directions)
    found = {"surface": own if family == "quadratic" and not apart else run.rivals["quadratic"]}
    if run.model.families == [MLP]:
        found["networks"] = own
    elif "mlp" in run.rivals:
        found["networks"] = run.rivals["mlp"]
    elif (run.dataset.planned or len(run.dataset.x) <= MOST_RUNS) and run.split != "matlab":
        found["networks"] = _networks(run)
    if not any(values is own for values in found.values()):
        found["model"] = own
    parts = [
        pd.DataFrame(
            {"target": target, "row": run.dataset.row_numbers}
            | {"measured": run.dataset.y[target].to_numpy(float)}
            | {name: values[:, place] for name, values in found.items()}
        ).dropna()
        for place, target in enumerate(run.model.targets)
    ]
    return pd.concat(parts, ignore_index=True)


def _networks(run: Run) -> np.ndarray:
    """(rows, targets) as `model=mlp` predicts them, held out."""
    settings = replace(
        run.settings,
        model=ModelSettings("mlp", reduce=run.dataset.planned and run.settings.model.reduce),
        optimizer=OptimizerSettings(),
        split=replace(run.settings.split, scramble=False),
        repeats=1,
    )
    return train_run(run.dataset, settings).predictions[run.headline].predicted
