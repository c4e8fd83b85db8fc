"""The scikit-learn estimator: the only place that knows scikit-learn's API."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from annlab.api.results import Results
from annlab.api.trained import TrainedModel
from annlab.data.checks import leaks
from annlab.data.dataset import Dataset
from annlab.data.frames import dataset_from_frames
from annlab.io.rows import list_rows
from annlab.report.progress import ProgressBar
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings, SplitSettings
from annlab.validation.findings import odd_cells
from annlab.validation.train import train_run

DECLARED = ("derived", "constraints", "increasing", "decreasing", "known")


class Regressor(Results, RegressorMixin, BaseEstimator):
    """A model that is validated as it is fitted. The settings are the command line's.

    X may be a DataFrame, whose text columns are categories. NaN in X is a blank, and in y an
    experiment that failed or is pending. After `fit`, `metrics_` holds what
    metrics.json would, `model_` the model, and `run_` all that the explanations need.
    """

    def __init__(
        self,
        *,
        model: Any = ModelSettings.name,  # a family's name, or a torch module's class
        options: dict[str, Any] | None = None,
        hidden: Any = ModelSettings.hidden,
        activation: Any = ModelSettings.activation,
        output_activation: str = ModelSettings.output_activation,
        members: Any = ModelSettings.members,
        scaling: str = ModelSettings.scaling,
        transforms: str = ModelSettings.transform,  # `transform` would make it a transformer
        effort: float = ModelSettings.effort,
        shared: bool = ModelSettings.shared,
        outliers: str = ModelSettings.outliers,
        replicates: str = ModelSettings.replicates,
        reduce: Any = ModelSettings.reduce,
        optimizer: str = OptimizerSettings.name,
        max_epochs: int | None = OptimizerSettings.max_epochs,
        max_fail: int = OptimizerSettings.max_fail,
        goal: float = OptimizerSettings.goal,
        learning_rate: float = OptimizerSettings.learning_rate,
        split: str = SplitSettings.name,
        folds: int = SplitSettings.folds,
        validation: float = SplitSettings.validation,
        test: float = SplitSettings.test,
        scramble: bool = SplitSettings.scramble,
        inputs: Any = None,
        categorical: Any = None,
        bounds: Any = DatasetSettings.bounds,
        empty: Any = DatasetSettings.empty,
        derived: dict[str, str] | None = None,
        increasing: Any = None,
        decreasing: Any = None,
        known: Any = None,
        constraints: Any = DatasetSettings.constraints,
        order: Any = DatasetSettings.order,
        block: Any = DatasetSettings.block,
        seed: int = Settings.seed,
        repeats: int = Settings.repeats,
        device: str = Settings.device,
        progress: bool = True,  # a bar during a long fit, on a terminal or in a notebook
    ) -> None:
        self.__dict__.update({k: v for k, v in locals().items() if k != "self"})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's experiment; without it they are looked for, unless "none".

        What was found is described in `run_.dataset.grouping.description`.
        """
        if y is None:
            raise ValueError("Regressor requires y to be passed, but the target y is None")
        x = self._table(X, reset=True)
        named = hasattr(self, "feature_names_in_")
        given: dict[str, Any] = {  # as a run stores them
            key: list(value) if isinstance(value, np.ndarray | pd.Index | range) else value
            for key, value in self.get_params().items()
        }
        if np.asarray(y).dtype.kind in "OUS":  # such as `45 MPa`, or labels
            values = np.asarray(y, object)
        else:
            lacking = "allow-nan" if pd.notna(np.asarray(y)).any() else True
            values = check_array(
                y, ensure_2d=False, dtype=float, ensure_all_finite=lacking, input_name="y"
            )
        check_consistent_length(x, values)
        self._flat = values.ndim == 1
        targets = pd.DataFrame(values, columns=_target_names(y, values), index=x.index)
        targets.attrs = getattr(y, "attrs", {})
        weights = numbers = None
        if sample_weight is not None:
            weights = _check_sample_weight(
                sample_weight, values, dtype=float, ensure_non_negative=True
            )
            if not (used := weights > 0).all():
                left_out = list_rows(np.flatnonzero(~used) + 1)
                warnings.warn(f"Left out {left_out}: the weight is zero.", stacklevel=2)
            x, targets, weights = x[used], targets[used], weights[used]
            numbers = np.flatnonzero(used) + 1
            groups = (
                groups if groups is None or isinstance(groups, str) else np.asarray(groups)[used]
            )

        dataset = dataset_from_frames(
            x,
            targets,
            groups=groups,
            weights=weights,
            numbers=numbers,
            inputs=given["inputs"] or (None if named else "all"),
            categorical=given["categorical"],
            bounds=given["bounds"],
            order=given["order"],
            block=given["block"],
            empty=given["empty"],
        )
        for note in dataset.notes:
            warnings.warn(note, stacklevel=2)
        if given["inputs"] is None:
            _check_leaks(dataset, named)
        given |= {"transform": given["transforms"], "options": given["options"] or {}}
        if isinstance(given["model"], type):
            given |= {"model": "module", "_target_": given["model"]}

        def part(kind: type, **named: Any) -> Any:
            return kind(**{f.name: given[f.name] for f in fields(kind) if f.name in given}, **named)

        settings = Settings(
            dataset=DatasetSettings(**{key: given[key] for key in DECLARED}),
            model=part(ModelSettings, name=given["model"]),
            optimizer=part(OptimizerSettings, name=given["optimizer"]),
            split=part(SplitSettings, name=given["split"]),
            seed=given["seed"],
            repeats=given["repeats"],
            device=given["device"],
        )
        with ProgressBar(given["progress"]) as bar:
            self.run_ = train_run(dataset, settings, bar)
        for finding in odd_cells(self.run_):
            warnings.warn(finding, stacklevel=2)
        self.model_, self.metrics_ = (
            TrainedModel.of(self.run_.model, run_=self.run_),
            self.run_.metrics,
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._shaped(self.model_.predict(self._table(X, reset=False)))

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends of the interval for a new measurement."""
        check_is_fitted(self)
        lower, upper = self.model_.predict_interval(self._table(X, reset=False), level)
        return self._shaped(lower), self._shaped(upper)

    def predict_table(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """The rows, with the columns that `annlab predict` adds."""
        check_is_fitted(self)
        return self.model_.predict_table(X, level)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Named columns are matched by name, in any order; others by their place."""
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        if named and not reset and hasattr(self, "feature_names_in_"):
            return X
        frame = isinstance(X, pd.DataFrame)
        X = validate_data(
            self, X, reset=reset, skip_check_array=frame, ensure_all_finite="allow-nan"
        )
        names = getattr(self, "feature_names_in_", [f"x{i + 1}" for i in range(X.shape[1])])
        table = pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True)
        table.attrs = getattr(X, "attrs", {})
        return table

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values if self._flat else values.reshape(len(values), -1)

    def _repr_html_(self) -> str | None:
        """Until it is fitted, it is displayed as any estimator is."""
        return super()._repr_html_() if hasattr(self, "model_") else None

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        page = self._repr_html_()
        return {"text/html": page} if page else super()._repr_mimebundle_(**keywords)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.input_tags.allow_nan = True
        return tags


def _check_leaks(dataset: Dataset, named: bool) -> None:
    """A bare array only gets a warning, since scikit-learn's own checks fit exact functions."""
    groups = dataset.grouping.groups
    experiments = pd.DataFrame({} if groups is None else {"groups": groups}, dataset.x.index)
    if leak := leaks(dataset.x, dataset.y, experiments, dataset.blanks.cells):
        message = (
            f"{leak[1]}. A model would copy the answer and predict nothing. "
            f"Drop {', '.join(map(repr, leak[0]))} from X or, if that is truly known beforehand, "
            'use Regressor(inputs="all").'
        )
        if named:
            raise UserError(message)
        warnings.warn(message, stacklevel=3)


def _target_names(y: Any, values: np.ndarray) -> list[str]:
    if isinstance(y, pd.DataFrame):
        return [str(name) for name in y.columns]
    if values.ndim == 2:
        return [f"y{i + 1}" for i in range(values.shape[1])]
    return [str(getattr(y, "name", None) or "y")]
