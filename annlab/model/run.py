"""A model together with the evidence of how good it is."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from annlab.data.dataset import Dataset
from annlab.model.metrics import Metrics
from annlab.model.model import Model
from annlab.settings.training import Settings


@dataclass(frozen=True)
class Fold:
    """A model that was fitted without the `test` rows. Rows are positions in `dataset.x`."""

    model: Model
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Predictions:
    """Each is (rows, targets)."""

    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Run:
    settings: Settings
    dataset: Dataset
    model: Model
    split: str  # what `auto` became: kfold, holdout, matlab or none
    subsets: np.ndarray  # (rows,) "train", "validation" or "test"; or "fold 1", "fold 2", ...
    # The k folds; or the one hold-out, whose `test` rows are those of the headline; or none.
    folds: list[Fold]
    # By subset name: `all` is the saved model on every row, and so is `train` after k folds.
    # `cv` and `cv_rows` are out of fold. Rows outside a subset are NaN; `external` has its own.
    predictions: dict[str, Predictions]
    metrics: Metrics
    # For each target, one network's training: epoch, the MSE on `train` and any `validation` and
    # `test` rows, gradient, fails, and `damping` and `effective` if the optimizer has them.
    history: dict[str, pd.DataFrame] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)  # what a reader must know, a sentence each
    command: str = ""  # that repeats the run
    # (rows, targets) the held-out predictions of each of the `baselines`; NaN for other rows.
    rivals: dict[str, np.ndarray] = field(default_factory=dict)
    answers: str = ""  # the latest of `optimize`, as JSON

    @property
    def headline(self) -> str:
        return self.metrics["headline"]
