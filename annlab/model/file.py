"""A run's folder."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annlab.io.atomic import write_file
from annlab.io.read import read_rows
from annlab.io.write import write_table
from annlab.model.archive import read_archive, write_archive
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.model.surfaces import anova_table, surfaces_of
from annlab.settings.errors import UserError
from annlab.settings.runs import (
    ANOVA,
    ANSWERS,
    DATA,
    METRICS,
    MODEL,
    PREDICTIONS,
    VALIDATION,
    folder_of,
)


def load(run: str | Path, module: type | str | None = None) -> Model:
    """The model in a run's folder, or in a model file. A user's `module` must be named again."""
    path = Path(run).expanduser()
    return read_archive(path if path.is_file() else path / MODEL, Model, module)


def model_of(source: Any) -> Model:
    """That of a fitted `Regressor`, of what `load` returns, of a run, or of a run's folder."""
    if isinstance(source, str | os.PathLike):
        source = load(os.fspath(source))
    model = source.model if isinstance(source, Run) else getattr(source, "model_", source)
    if not isinstance(model, Model):
        raise UserError(
            f"Expected a fitted Regressor, what annlab.load returns, or a run's folder, but got a "
            f"{type(source).__name__}." + " Call its fit first." * hasattr(source, "fit")
        )
    return model


def run_of(source: Any) -> Run:
    """As `model_of`, for work that needs the rows and the folds too."""
    if isinstance(source, str | os.PathLike):
        if (folder := folder_of(os.fspath(source))).joinpath(VALIDATION).exists():
            return load_run(folder)
    elif isinstance(run := getattr(source, "run_", source), Run):
        return run
    model_of(source)
    raise UserError(
        "This model comes without its rows. Give the run's folder, or the fitted Regressor, or add "
        "a table with the inputs and the target."
    )


def save_model(model: Model, folder: Path) -> None:
    write_archive(folder / MODEL, model)


def load_run(folder: Path, module: type | str | None = None) -> Run:
    model, run = load(folder, module), read_archive(folder / VALIDATION, Run, module)
    dataset = replace(run.dataset, table=read_rows(folder / DATA, header=1, whole=True).table)
    if (folder / ANSWERS).is_file():
        run = replace(run, answers=(folder / ANSWERS).read_text("utf-8", "replace"))
    return replace(run, model=model, dataset=dataset)


def save_run(run: Run, folder: Path) -> None:
    """The model comes first, so that nothing that fails later can lose it."""
    save_model(run.model, folder)
    write_file(folder / METRICS, json.dumps(run.metrics, indent=2, ensure_ascii=False))
    write_table(run.dataset.table, folder / DATA)
    write_table(row_predictions(run), folder / PREDICTIONS)
    external = run.dataset.external and replace(run.dataset.external, table=pd.DataFrame())
    dataset = replace(run.dataset, table=pd.DataFrame(), external=external)
    folds = [replace(fold, model=_without_intervals(fold.model)) for fold in run.folds]
    model = replace(run.model, ensembles=[], domain=None, calibration=None)
    write_archive(folder / VALIDATION, replace(run, model=model, dataset=dataset, folds=folds))
    if surfaces := surfaces_of(run):
        write_table(anova_table(surfaces), folder / ANOVA)


def _without_intervals(model: Model) -> Model:
    ensembles = [replace(ensemble, draws=None) for ensemble in model.ensembles]
    return replace(model, ensembles=ensembles, domain=None, calibration=None)


def row_predictions(run: Run) -> pd.DataFrame:
    """Each row's subset or fold, and its prediction by the model that was scored on it."""
    dataset = run.dataset
    added = {"row": dataset.row_numbers, "subset": run.subsets}
    for place, target in enumerate(run.model.targets):
        for end in ("predicted", "lower", "upper"):
            values = np.full(len(run.subsets), np.nan)
            for subset in ("train", "validation", "test", "cv"):
                if subset in run.predictions:
                    column = getattr(run.predictions[subset], end)[:, place]
                    values = np.where(np.isnan(column), values, column)
            added[f"{target}_{end}"] = values
    ours = pd.DataFrame(added, dataset.x.index)
    theirs = pd.concat([dataset.measured, dataset.y], axis=1)
    theirs.columns = [f"{name} (data)" if name in ours else name for name in theirs]
    return pd.concat([ours.iloc[:, :2], theirs, ours.iloc[:, 2:]], axis=1)
