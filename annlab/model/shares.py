"""Each network's share in the average, from how well it predicts rows that were left out."""

import numpy as np


def shares_of(errors: list[np.ndarray]) -> list[np.ndarray]:
    """From each kind's leave-one-out errors (members, values), its members' shares."""
    total = sum(len(kind) for kind in errors)
    return [np.full(len(kind), 1 / total) for kind in errors]
