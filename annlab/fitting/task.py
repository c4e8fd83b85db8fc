"""One model to fit: the saved one, or one that scores it."""

from dataclasses import dataclass, field, replace

import numpy as np

from annlab.fitting.batches import Member
from annlab.fitting.samples import Samples
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.surface.fitted import Surface


@dataclass(eq=False)
class Task:
    rows: Samples
    subsets: dict[str, np.ndarray]  # positions among the rows: "train", "validation", "test"
    seed: int
    size: int  # the table's distinct rows, so that all its models have the same architectures
    scorers: int = 0  # how many models share the work of scoring; 0 for the saved model
    start: np.ndarray | None = None  # MATLAB's starting weights; then all rows set the scaling
    followed: bool = False  # whether one network's epochs are recorded
    surfaces: list[Surface] = field(default_factory=list)  # for each target, if they are wanted
    shifts: np.ndarray | float = 0.0  # (rows, targets) blocks' effects, which `rows.y` is without

    ensembles: list[Ensemble] = field(init=False, default_factory=list)
    free: list[Ensemble] = field(init=False, default_factory=list)  # before any directions
    members: list[Member] = field(init=False, default_factory=list)  # of its first family
    history: dict[str, list[dict[str, float]]] = field(init=False, default_factory=dict)
    left_out: np.ndarray = field(init=False)  # (rows, targets) training rows, each without itself
    outliers: np.ndarray = field(init=False)  # (rows, targets) the values that were set aside
    extremes: np.ndarray = field(init=False)  # likewise, those as odd that were kept

    def __post_init__(self) -> None:
        self.left_out = np.full(self.rows.y.shape, np.nan)
        self.outliers, self.extremes = np.zeros((2, *self.rows.y.shape), bool)

    def model(self, untrained: Model) -> Model:
        """`untrained` with this task's ensembles. Only its training rows fill blanks."""
        expansion = untrained.expansion.among(self.subsets["train"])
        return replace(untrained, ensembles=self.ensembles, expansion=expansion)

    @property
    def measured(self) -> np.ndarray:
        return self.rows.y + self.shifts

    def adopt(self, twin: "Task") -> None:
        """Take the networks of a task that was fitted to these rows in another way."""
        self.ensembles, self.members, self.left_out = twin.ensembles, twin.members, twin.left_out
        self.free = twin.free
