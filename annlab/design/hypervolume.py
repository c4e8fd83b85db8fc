"""Points that no other beats in every goal, and the few of them that cover the most.

Merits are (points, goals), where more is better. The volume that points dominate is, but for a
constant, the mean over rays of (the furthest reach along each) ^ goals (Deng and Zhang, 2019).
"""

import heapq
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from annlab.design.chance import normal_draws

BEYOND = 0.1  # the volume starts this share of each goal's range below its worst value
RAYS = 2048


def undominated(merits: np.ndarray) -> np.ndarray:
    """The places of those that no other point matches in every goal; of equals, the first."""
    left, kept = np.argsort(-merits.sum(axis=1), kind="stable"), []
    columns = merits[left].T
    while len(left):
        kept.append(left[0])
        better = (columns > columns[:, :1]).any(axis=0)
        left, columns = left[better], columns[:, better]
    return np.array(kept, int)


def rays(count: int, goals: int) -> Tensor:
    """(count, goals) directions in which every goal improves."""
    draws = normal_draws(count, goals).abs() + 1e-9
    return draws / draws.norm(dim=1, keepdim=True)


def reaches(merits: Tensor, directions: Tensor) -> Tensor:
    """(..., points, rays) how far along each ray from zero a point dominates."""
    return reduce(
        torch.minimum, (m[..., None] / d for m, d in zip(merits.unbind(-1), directions.T))
    )


def covering(merits: np.ndarray, count: int) -> list[int]:
    """Places among undominated points: each goal's best, then whichever adds the most volume."""
    goals, ranges = merits.shape[1], np.ptp(merits, axis=0)
    shares = torch.tensor((merits - merits.min(axis=0)) / np.where(ranges > 0, ranges, 1) + BEYOND)
    volumes = (reaches(shares.float(), rays(RAYS, goals).float()) ** goals).numpy()
    chosen = list(dict.fromkeys(merits.argmax(axis=0).tolist())) if count >= goals else []
    covered = volumes[chosen].max(axis=0, initial=0)
    # What a point adds only shrinks as others are chosen, so most need not be looked at again.
    gains = np.maximum(volumes - covered, 0).sum(axis=1).tolist()
    waiting = sorted((-gain, place) for place, gain in enumerate(gains) if place not in chosen)
    while waiting and len(chosen) < count:
        _, place = heapq.heappop(waiting)
        gain = float(np.maximum(volumes[place] - covered, 0).sum())
        if waiting and -gain > waiting[0][0]:
            heapq.heappush(waiting, (-gain, place))
        elif gain > 0:
            chosen.append(place)
            covered = np.maximum(covered, volumes[place])
    return chosen
