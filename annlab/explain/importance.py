"""Every importance of a run in one table, each with its 95% interval."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from annlab.explain.leading import leading_of
from annlab.explain.new_rows import run_on_table
from annlab.explain.study import Study, importance_named
from annlab.explain.tables import long_table
from annlab.explain.weights import garson, olden
from annlab.model.file import model_of, run_of
from annlab.model.model import Model
from annlab.optim.cores import own_threads
from annlab.settings.choices import IMPORTANCES
from annlab.settings.explain import ExplainSettings

COLUMNS = ["target", "method", "input", "value", "low", "high"]


def importances(run: Any, methods: Sequence[str] | None = None, table: Any = None) -> pd.DataFrame:
    """Columns `target, method, input, value, low, high`, for the methods of `explain.methods`.

    `run` is a fitted `Regressor`, what `annlab.load` returns, or a run's folder. A `table` of other
    rows with measured targets takes the place of the run's own.

    pearson: r with the measured target. garson, pad: shares that sum to 1. olden: signed, in
    scaled units. pad_mean: the mean derivative in the user's units. permutation: the rise in RMSE
    on unseen rows, left out if the run has none. shapley: the mean |value| in the target's units,
    for a category less what its further levels add by chance. garson and olden need networks.
    Joint inputs are one `input`, named "a & b". An end that cannot be estimated is NaN.
    Of over 100 inputs, permutation and shapley cover the 50 with the largest pad shares.
    """
    run = run_of(run) if table is None else run_on_table(model_of(run), table)
    chosen = (run.settings.explain if methods is None else ExplainSettings(methods)).chosen
    parts = []
    with own_threads():
        study = Study(run)
        for name in IMPORTANCES:
            if name in chosen and (method := importance_named(name)).applies(run):
                value, low, high = method.estimate(study)
                moves = study.once(leading_of) if method.costly else study.moves
                labels = {"method": name, "input": moves.names}
                parts.append(long_table(run.model.targets, labels, value=value, low=low, high=high))
    return _joined(parts)


def weight_importances(model: Model, methods: Container[str] = IMPORTANCES) -> pd.DataFrame:
    """The same columns for a model alone: garson and olden, with no intervals."""
    parts = [
        method(model).assign(method=method.__name__, low=np.nan, high=np.nan)[COLUMNS]
        for method in (garson, olden)
        if method.__name__ in methods
    ]
    return _joined(parts)


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    found = pd.concat(parts)
    order = np.argsort(pd.factorize(found["target"])[0], kind="stable")
    return found.iloc[order].reset_index(drop=True)


def ranking(importance: Any) -> pd.DataFrame:
    """The rows of the most trustworthy method present, each target's largest |value| first.

    `importance` is what `importances` returns, or what it takes.
    """
    if not isinstance(importance, pd.DataFrame):
        importance = importances(importance)
    present = [name for name in importance["method"].unique() if importance_named(name).trust >= 0]
    method = max(present, key=lambda name: importance_named(name).trust, default=None)
    rows = importance[importance["method"] == method]
    size = rows["value"].abs() if method and importance_named(method).signed else rows["value"]
    order = np.lexsort((-size.to_numpy(float), pd.factorize(rows["target"])[0]))
    return rows.iloc[order].reset_index(drop=True)
