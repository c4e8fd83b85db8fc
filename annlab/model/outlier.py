"""A measured value that the networks do not reproduce, and the region that it speaks for."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Outlier:
    """The model remembers it, since it may be true: near it, intervals reach the measurement."""

    target: str
    row: int  # as the user sees it in the file
    measured: float
    set_aside: bool  # or else the networks were given it, and could not follow
    features: np.ndarray  # (features,)
    reach: np.ndarray  # (2, features) how far its region goes below and above; may be infinite

    def depth(self, features: Tensor) -> Tensor:
        """(rows,) 1 at the outlier, 0 on the edge of its region, and negative outside."""
        offsets = features - features.new_tensor(self.features)
        below, above = features.new_tensor(self.reach)
        return 1 - torch.maximum(-offsets / below, offsets / above).amax(dim=1)

    def near(self, features: np.ndarray) -> np.ndarray:
        """(rows,)"""
        return self.depth(torch.tensor(features)).numpy() > 0

    def __str__(self) -> str:
        fate = "was set aside as an outlier" if self.set_aside else "the model could not fit"
        return f"training row {self.row}, whose {self.target} of {self.measured:.4g} {fate}"


def surroundings(
    features: np.ndarray, numeric: np.ndarray, point: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """The `reach` of a box around `point` that holds no other row, and the rows on its sides.

    The nearest row that is still inside moves one side to itself, until none is. So on a grid the
    box spans the cells around the point, and it is open where nothing was measured beyond.
    """
    offsets = features - point
    scaled = offsets / np.where(np.ptp(features, axis=0) > 0, np.ptp(features, axis=0), 1)
    distances = np.linalg.norm(scaled, axis=1)
    reach, sides = np.tile(np.where(numeric, np.inf, 0.5), (2, 1)), []
    while (inside := (distances > 0) & ((-offsets < reach[0]) & (offsets < reach[1])).all(1)).any():
        sides.append(row := int(np.where(inside, distances, np.inf).argmin()))
        place = np.abs(scaled[row]).argmax()
        reach[int(offsets[row, place] > 0), place] = abs(offsets[row, place])
    return reach, sides
