"""A multivariate normal for rows with blanks, which says how much the blanks may hide."""

from dataclasses import dataclass

import numpy as np

ITERATIONS = 20


@dataclass(frozen=True)
class Normal:
    mean: np.ndarray  # (features,)
    precision: np.ndarray  # (features, features)

    @classmethod
    def of(cls, z: np.ndarray) -> "Normal":
        """Of standardised rows, by EM. Few rows for their width are shrunk towards independence."""
        count, width = z.shape
        found, prior = cls(np.zeros(width), np.eye(width)), width**2 / count
        for _ in range(ITERATIONS):
            filled, places, covariances = found.given(z)
            centred, hidden = filled - filled.mean(axis=0), np.zeros((width, width))
            np.add.at(hidden, (places[:, :, None], places[:, None]), covariances)
            scatter = centred.T @ centred + hidden + prior * np.eye(width)
            found = cls(filled.mean(axis=0), np.linalg.inv(scatter / (count + prior)))
        return found

    def given(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows with each NaN at its conditional mean, and those cells' places and covariance.

        They are (rows, most) and (rows, most, most). A row with fewer has zeros for the rest.
        """
        gaps, rows = np.isnan(z), np.arange(len(z))[:, None]
        places = np.argsort(~gaps, axis=1, kind="stable")[:, : gaps.sum(axis=1).max(initial=0)]
        both = gaps[rows, places][:, :, None] & gaps[rows, places][:, None]
        block = self.precision[places[:, :, None], places[:, None]]
        covariances = np.linalg.inv(np.where(both, block, np.eye(places.shape[1]))) * both
        centred = np.where(gaps, 0, z - self.mean)
        pulls = (centred @ self.precision)[rows, places, None]
        centred[rows, places] -= (covariances @ pulls)[..., 0]
        return centred + self.mean, places, covariances
