"""What every optimizer offers to the training loop."""

import numpy as np
import torch
from torch import Tensor

from annlab.optim.members import PerMember
from annlab.optim.problem import Problem


def dot(a: Tensor, b: Tensor) -> Tensor:
    """(members, n) . (members, n) -> (members,)"""
    return torch.linalg.vecdot(a, b)


def to_host(*values: Tensor) -> np.ndarray:
    """Several (members,) tensors in one transfer: a GPU is waited for only here."""
    return torch.stack(values).cpu().numpy()


class Method(PerMember):
    """The state of the members that are still training."""

    per_member: tuple[str, ...] = ("problem", "weights", "moved")

    def __init__(self, problem: Problem, weights: Tensor) -> None:
        self.problem, self.weights = problem, weights
        self.moved = np.ones(len(weights), bool)  # whether the last attempt counted as an epoch

    @property
    def penalty(self) -> Tensor | None:
        """(members, weights). Under a penalty the last weights are best, whatever their error."""
        return None

    def observe(self) -> dict[str, np.ndarray]:
        """`train` (the mean squared error) and `gradient` here, and what else is worth showing."""
        raise NotImplementedError

    def attempt(self) -> None:
        """Try one step from the weights last observed."""
        raise NotImplementedError

    def stalled(self) -> np.ndarray:
        return np.zeros(len(self.weights), bool)

    def settled(self) -> np.ndarray:
        return np.zeros(len(self.weights), bool)
