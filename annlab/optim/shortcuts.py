"""Cheaper arithmetic for LM's early steps. A shortcut is given up before it costs accuracy."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from annlab.optim.method import to_host
from annlab.optim.metric import squared_length
from annlab.optim.systems import System

LEAST_WORK = 1e6  # residuals x weights^2, under which no shortcut saves anything
LEAST_DAMPING = 1e-9  # relative to the trace of J'J; any less drowns in float32's rounding of it
LEAST_GAIN = 1e-5  # relative to |weights| |residuals|: 100 times a float32 network's rounding
SAMPLE_PER_WEIGHT = 12  # the fewest residuals that J'J is estimated from
MOST_MISSED = 1.5  # the curvature along a step, over the sample's estimate of it


@dataclass(frozen=True)
class Shortcuts:
    network: torch.dtype = torch.float64  # of the forward and backward passes
    gram: torch.dtype = torch.float64  # of J'J and its factor
    stride: int = 1  # J'J is estimated from every so many residuals

    @classmethod
    def open_to(cls, count: np.ndarray, size: int, sampling: bool) -> "Shortcuts":
        """For members with `count` residuals and `size` weights."""
        if count.min() < size or count.max() * size**2 < LEAST_WORK:
            return cls()
        plenty = int(count.min()) // (SAMPLE_PER_WEIGHT * size) if sampling else 1
        return cls(torch.float32, torch.float32, min(max(plenty, 1), 8))

    def sample(self, step: int) -> slice | None:
        return slice(step % self.stride, None, self.stride) if self.stride > 1 else None

    def still_safe(
        self, system: System, weights: Tensor, step: Tensor, damping: Tensor, gain: np.ndarray
    ) -> "Shortcuts":
        """After a step from `weights`, with that diagonal of damping and that gain predicted."""
        rounding = weights.norm(dim=1) * system.residuals.norm(dim=1)
        rounding, margin = to_host(rounding, damping.amin(1) / system.curvature())
        if np.isnan(gain).any() or (margin < LEAST_DAMPING).any():
            return Shortcuts()
        network = self.network if (gain > LEAST_GAIN * rounding).all() else torch.float64
        misled = False
        if self.stride > 1:  # by rows in a pattern, say, or by a unit that few rows reach
            curvature = system.jacobian.times(step).square().sum(1)
            misled = bool((curvature > MOST_MISSED * squared_length(step, system.gram)).any())
        return Shortcuts(network, self.gram, self.stride // 2 if misled else self.stride)
