"""How good a design is: D by the determinant of its information, I by its mean variance."""

import numpy as np

from annlab.design.planning.terms import Terms

RIDGE = 1e-6  # lets a singular design be compared, and improved


class Criterion:
    """The worth of runs that join those already fixed."""

    def __init__(self, terms: Terms, letter: str, fixed: np.ndarray) -> None:
        """`fixed` is the model matrix of those runs."""
        self.terms, self.letter, self.basis = terms, letter, terms.orthonormal()
        known = fixed @ self.basis
        self.prior = known.T @ known + RIDGE * np.eye(known.shape[1])

    def rows(self, points: np.ndarray) -> np.ndarray:
        return self.terms(points) @ self.basis

    def worth(self, rows: np.ndarray) -> float:
        """The logarithm of the efficiency, but for a constant."""
        sizes = np.linalg.eigvalsh(self.prior + rows.T @ rows).clip(RIDGE / 2)
        return float(np.log(sizes).mean() if self.letter == "D" else -np.log((1 / sizes).sum()))

    def gains(self, rows: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """(old, new) the relative gain, if one of the design's `rows` gives way to a new one.

        `old` and `new` may have a leading axis in common. With V the inverse information and
        d(a, b) = a'Vb, the determinant is multiplied by (1 + d(new, new)) (1 - d(old, old))
        + d(old, new)^2. The trace follows by Woodbury's rule.
        """
        inverse = np.linalg.inv(self.prior + rows.T @ rows)
        leaving, coming = old @ inverse, new @ inverse
        stays, grows = 1 - _dots(leaving, old)[..., None], 1 + _dots(coming, new)[..., None, :]
        cross = leaving @ new.mT
        ratio = stays * grows + cross**2
        if self.letter == "D":
            return ratio - 1
        fall = stays * _dots(coming, coming)[..., None, :] + 2 * cross * (leaving @ coming.mT)
        fall -= _dots(leaving, leaving)[..., None] * grows
        rest = 1 - fall / ratio.clip(1e-6) / inverse.trace()
        return np.where(ratio > 1e-6, 1 / rest.clip(1e-12) - 1, -1)


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...j,...j->...", first, second)
