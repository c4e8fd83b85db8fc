"""Between the user's units and a network's."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

RANGES = {"minmax": (-1.0, 1.0), "unit": (0.0, 1.0)}


@dataclass(frozen=True)
class Scaling:
    """scaled = (warp(x) - offset) / scale, for each column.

    warp(x) is asinh(x / knee) where the knee is positive, and x where it is zero. Above its knee
    asinh is a logarithm, but it is finite at zero and below.
    """

    knee: np.ndarray
    offset: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, values: np.ndarray, knee: np.ndarray, numeric: np.ndarray) -> "Scaling":
        """To mean 0 and deviation 1, from (rows, columns) that may hold NaN.

        Columns that are not `numeric` are one-hot: a rare level must not become a large input.
        """
        warped = _warp(torch.from_numpy(values), knee).numpy()
        offset = np.nanmean(warped, axis=0)
        varies = np.nanmax(warped, axis=0) > np.nanmin(warped, axis=0)
        spread = np.where(numeric, np.nanstd(warped, axis=0), 0.5)
        return cls(knee, offset, np.where(varies, spread, np.where(offset, np.abs(offset), 1.0)))

    @classmethod
    def onto(cls, values: np.ndarray, knee: np.ndarray, low: float, high: float) -> "Scaling":
        """From each column's range onto low..high. A constant column goes to the middle."""
        warped = _warp(torch.from_numpy(values), knee).numpy()
        least, most = np.nanmin(warped, axis=0), np.nanmax(warped, axis=0)
        scale = np.where(
            most > least, (most - least) / (high - low), np.where(most, abs(most), 1.0)
        )
        return cls(knee, (least + most) / 2 - scale * (low + high) / 2, scale)

    def apply(self, x: Tensor) -> Tensor:
        return (_warp(x, self.knee) - x.new_tensor(self.offset)) / x.new_tensor(self.scale)

    def invert(self, scaled: Tensor) -> Tensor:
        warped = scaled * scaled.new_tensor(self.scale) + scaled.new_tensor(self.offset)
        if not self.knee.any():
            return warped
        knee = scaled.new_tensor(self.knee)
        return torch.where(knee > 0, knee * torch.sinh(warped * (knee > 0)), warped)

    def slope(self, x: Tensor) -> Tensor:
        """The user's units per scaled unit, at x in the user's units."""
        knee = x.new_tensor(self.knee)
        return x.new_tensor(self.scale) * torch.where(
            knee > 0, torch.hypot(x, knee + (knee == 0)), 1
        )


def _warp(x: Tensor, knees: np.ndarray) -> Tensor:
    if not knees.any():
        return x
    knee = x.new_tensor(knees)
    return torch.where(knee > 0, torch.asinh(x / (knee + (knee == 0))), x)
