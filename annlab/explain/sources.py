"""The methods take a model; their callers may hold a `Regressor`, or only a run's folder."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import pandas as pd

from annlab.data.dataset import Dataset
from annlab.model.file import model_of, run_of

Result = TypeVar("Result")


def of_any_model(method: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(method)
    def public(model: Any, *arguments: Any, **keywords: Any) -> Result:
        return method(model_of(model), *arguments, **keywords)

    return public


def of_any_run(
    method: Callable[..., Result], as_reported: Callable[[Dataset], tuple[pd.DataFrame, Any]]
) -> Callable[..., Result]:
    """For a method of measured rows. Without a table, it gets the run's inputs and groups in the
    form that the report gives it."""

    @wraps(method)
    def public(model: Any, table: pd.DataFrame | None = None, groups: Any = None) -> Result:
        if table is None:
            dataset = run_of(model).dataset
            x, own = as_reported(dataset)
            table, groups = x.join(dataset.y), own if groups is None else groups
        return method(model_of(model), table, groups)

    return public
