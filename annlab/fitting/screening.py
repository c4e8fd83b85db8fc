"""Among hundreds of inputs, a few that plainly matter can drown. Some networks see only those."""

import numpy as np

FEWEST_INPUTS = 100  # numeric ones, above which they are screened
MOST_KEPT = 20
MUTE = 1e12  # multiplies the scale of an input that is screened out


def screened(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(inputs,) those chosen in turn, by how a parabola in each fits what the earlier ones leave.

    Each must pass what the best of so many idle inputs reaches about once in twenty tables.
    """
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    squares = x**2 - (x**2).mean(axis=0) - x * (x**3).mean(axis=0)
    terms = np.stack([x, squares / squares.std(axis=0).clip(1e-6)], axis=2)
    kept, left = np.zeros(x.shape[1], bool), y - y.mean()
    while kept.sum() < min(MOST_KEPT, len(y) // 6):
        scores = (np.tensordot(left, terms, 1) ** 2).sum(axis=1) / (left @ left + 1e-300)
        if scores[best := np.where(kept, -1, scores).argmax()] < 2 * np.log(20 * len(kept)):
            break
        kept[best] = True
        chosen = terms[:, kept].reshape(len(y), -1)
        left = y - y.mean() - chosen @ np.linalg.lstsq(chosen, y - y.mean())[0]
    return kept
