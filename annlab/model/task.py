"""One model to fit: the saved one, or one that scores it."""

from dataclasses import dataclass, field

import numpy as np

from annlab.model.batches import Network
from annlab.model.ensemble import Ensemble
from annlab.model.rows import Rows


@dataclass(eq=False)
class Task:
    rows: Rows
    subsets: dict[str, np.ndarray]  # positions among the rows: "train", "validation", "test"
    seed: int
    size: int  # the table's distinct rows, so that all its models have the same architectures
    scorers: int = 0  # how many models share the work of scoring; 0 for the saved model
    start: np.ndarray | None = None  # MATLAB's starting weights; then all rows set the scaling
    followed: bool = False  # whether one network's epochs are recorded

    ensembles: list[Ensemble] = field(init=False, default_factory=list)
    networks: list[Network] = field(init=False, default_factory=list)
    history: dict[str, list[dict[str, float]]] = field(init=False, default_factory=dict)
    left_out: np.ndarray = field(init=False)  # (rows, targets) training rows, each without itself
    typos: np.ndarray = field(init=False)  # (rows, targets) the values that were left out

    def __post_init__(self) -> None:
        self.left_out = np.full(self.rows.y.shape, np.nan)
        self.typos = np.zeros(self.rows.y.shape, bool)
