"""A fitted model, which predicts the rows of a table."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from annlab.constraints.derived import undefined
from annlab.data.conform import conform
from annlab.io.labels import as_label
from annlab.model.average import Average
from annlab.model.confirmation import compared, measurements
from annlab.model.notes import clipped, joined, near_outliers
from annlab.settings.errors import UserError


@dataclass(frozen=True)
class Model(Average):
    """It turns tables into features, and says why a row has no prediction or a doubtful one."""

    def predict(self, rows: Any) -> np.ndarray:
        """(rows,) for one target, else (rows, targets). NaN where a row cannot be predicted.

        `rows` is a DataFrame or a list of dicts by column name, or an array in the inputs' order.
        """
        features, _ = self._features(self.table(rows))
        self._warn(features)
        return self._squeezed(self.evaluate(features))

    def predict_interval(self, rows: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends for a new measurement, shaped as `predict`."""
        table = self.table(rows)
        features, _ = self._features(table)
        self._warn(features)
        _, lower, upper = self.interval(features, level, self.labels(table))
        return self._squeezed(lower), self._squeezed(upper)

    def predict_table(self, rows: Any, level: float = 0.95) -> pd.DataFrame:
        """The rows, then each target's prediction and interval, and `in_domain`.

        Where the rows have a measured target T, `T_error` is measured minus predicted, and
        `T_within` says whether the measurement lies in the interval.
        If any row needs one, `prediction_note` says why it has no prediction, or that its
        prediction was clipped, or that it is near an outlier.
        """
        table = self.table(rows)
        features, reasons = self._features(table)
        ends = self.interval(features, level, self.labels(table))
        measured, unusable = measurements(table, self.encoding, self.targets, self.target_units)
        added = compared(self.targets, measured, *ends)
        added["in_domain"] = None if self.domain is None else self.in_domain(features)
        notes = joined(reasons, self.outlier_notes(features))
        for why in unusable:
            notes = joined(notes, why)
        exact = self.gates(self.expand(torch.tensor(features)))[1] == 0 if self.known else False
        fitted = np.where(exact, np.nan, ends[0])  # a known value may lie on a bound
        notes = joined(notes, clipped(self.targets, fitted, self.bounds))
        if any(notes):
            added["prediction_note"] = notes
        earlier = [name for name in [*added, "prediction_note"] if name in table]
        return table.drop(columns=earlier).assign(**added)

    def measured(self, table: pd.DataFrame) -> pd.DataFrame:
        """The targets of which the table has measurements, in the model's units."""
        return measurements(table, self.encoding, self.targets, self.target_units)[0]

    def table(self, rows: Any) -> pd.DataFrame:
        """Rows in any form that `predict` takes."""
        if not self.scaled:
            raise UserError(
                "These weights came without their scaling, so they cannot predict. Import them "
                "again with the ranges of the inputs and the target."
            )
        one_row = isinstance(rows, dict) and all(np.ndim(value) == 0 for value in rows.values())
        table = pd.DataFrame([rows] if one_row else rows)
        table.attrs = getattr(rows, "attrs", {})  # with the units that `read_table` found
        if all(isinstance(name, int) for name in table.columns):
            if table.shape[1] != len(self.encoding.names):
                raise UserError(
                    f"The rows have {table.shape[1]} columns, but the model's inputs are "
                    f"{', '.join(self.encoding.names)}."
                )
            table = table.set_axis(self.encoding.names, axis=1).infer_objects()
        return table

    def labels(self, table: pd.DataFrame) -> np.ndarray | None:
        """Each row's experiment, if the table has the column that named them in training."""
        experiments = self.calibration and self.calibration.experiments
        if experiments and experiments.column in table:
            return table[experiments.column].map(as_label).to_numpy()
        return None

    def outlier_notes(self, features: np.ndarray, target: str | None = None) -> np.ndarray:
        """(rows,) the outliers, of one target or of any, that each row is near; "" if none."""
        return near_outliers([o for o in self.outliers if target in (None, o.target)], features)

    def undefined(self, features: np.ndarray) -> np.ndarray:
        """(rows,) why a derived input has no value; "" where all have one."""
        if not self.expansion.derived:
            return np.full(len(features), "", object)
        return undefined(self.expansion.derived, self.filled(features), self.encoding)

    def _features(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        x, reasons = conform(table, self.encoding)
        features = self.encoding.encode(x)
        return features, joined(np.asarray(reasons), self.undefined(features))

    def _warn(self, features: np.ndarray) -> None:
        if reasons := [each for each in self.undefined(features) if each]:
            text = f"{len(reasons):,} of {len(features):,} rows have no prediction: {reasons[0]}."
            warnings.warn(text, stacklevel=3)
        for outlier in self.outliers:
            if count := outlier.near(features).sum():
                text = f"{count:,} of {len(features):,} rows to predict are near {outlier}."
                warnings.warn(text, stacklevel=3)

    def _squeezed(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if len(self.targets) == 1 else values
