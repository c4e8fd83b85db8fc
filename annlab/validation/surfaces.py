"""Each task's response surface, from its own training rows, so that no test row shapes it."""

from dataclasses import replace

import numpy as np

from annlab.data.dataset import Dataset
from annlab.model.model import Model
from annlab.model.surfaces import experiment_of, wants_surface
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings
from annlab.surface.fitted import MOST_TERMS
from annlab.validation.protocol import Protocol


def fit_surfaces(
    protocols: list[Protocol], dataset: Dataset, asked: ModelSettings, untrained: Model
) -> None:
    """Give the tasks their surfaces, and take the blocks' effects out of what they will learn."""
    wanted = wants_surface(dataset, asked.name)
    if not wanted and asked.alpha:
        raise UserError(
            "model.reduce removes terms from a response surface, and this table is no designed "
            "experiment. Add model=quadratic, or leave model.reduce out."
        )
    if (experiment := experiment_of(untrained, dataset) if wanted else None) is None:
        if asked.alpha or dataset.blocks is not None:
            raise UserError(
                f"model.reduce and dataset.block need a response surface, and {len(dataset.x):,} "
                f"rows of these inputs are too many for one (at most {MOST_TERMS} terms, and fewer "
                "on a long table). Name fewer in dataset.inputs, or do without that setting."
            )
        return
    for protocol, task in ((each, task) for each in protocols for task in each.tasks):
        rows, y = protocol.fitted_by(task), task.rows.y
        if not all(len(experiment.usable(column, rows)) for column in y.T):
            continue  # the fit refuses it
        task.surfaces = [experiment.surface(column, rows, asked.alpha) for column in y.T]
        if asked.name == "quadratic":  # the model is the surface, so it has the same rows
            task.rows = replace(task.rows, weights=task.rows.weights * (experiment.weights > 0))
        if dataset.blocks is not None:
            shifts = np.column_stack([each.shifts(experiment.variables) for each in task.surfaces])
            task.rows, task.shifts = replace(task.rows, y=y - shifts), shifts
