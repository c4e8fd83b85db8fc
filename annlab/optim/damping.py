"""Rules that say how cautious each member's next step is. They keep their state on the host."""

import numpy as np

from annlab.optim.members import PerMember

PATIENCE = 12  # steps without a new lowest point, after which none goes uphill


class GainRatio(PerMember):
    """Nielsen's rule (1999): damp less the better the linear model predicted the last gain."""

    per_member: tuple[str, ...] = ("value", "growth", "excess", "idle")
    geodesic = True  # whether steps may bend with the residuals' curvature
    length: np.ndarray | None = None  # the share of the step that is taken, if not all

    def __init__(self, first: float = 1.0, uphill: float = 0.0) -> None:
        """The damping starts at `first` times the mean curvature.

        A step that overshoots a curved valley still moves along it, and the next step comes back
        down. So one may be taken that loses up to `uphill` times the gain predicted.
        """
        self.first, self.uphill = first, uphill

    def start(self, curvature: np.ndarray, count: np.ndarray) -> None:
        """From the mean diagonal of J'J, and the number of measured values."""
        self.value = np.maximum(self.first * curvature, 1e-30)
        self.growth = np.full_like(self.value, 2.0)
        # How far each member is above its lowest point, and for how many steps it has been.
        self.excess, self.idle = np.zeros(len(count)), np.zeros(len(count), int)

    def judge(self, before: np.ndarray, after: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Which steps are taken. Where one could not be computed, `after` is NaN."""
        accepted = after < before
        if self.uphill:
            accepted |= (after < before + self.uphill * predicted) & (self.idle < PATIENCE)
            excess = self.excess + np.where(accepted, after - before, 0)
            self.excess, self.idle = np.maximum(excess, 0), np.where(excess < 0, 0, self.idle + 1)
        self.update(accepted, (before - after) / predicted)
        return accepted

    def update(self, accepted: np.ndarray, ratio: np.ndarray) -> None:
        """`ratio` is the gain over the gain predicted."""
        factor = np.minimum(np.maximum(1 - (2 * ratio - 1) ** 3, 1 / 3), 2)
        self.value = np.maximum(self.value * np.where(accepted, factor, self.growth), 1e-100)
        self.growth = np.where(accepted, 2.0, 2 * self.growth)

    def exhausted(self) -> np.ndarray:
        """Fifteen failures in a row have multiplied the damping by 1e36."""
        return self.growth > 2.0**15

    def shown(self) -> np.ndarray:
        return self.value


class LineSearch(GainRatio):
    """Gauss-Newton: halve the step until the error falls.

    A network's J'J is singular, so a trace of damping stays. It grows only when the system cannot
    be solved, or when the direction is so poor that a tiny step along it fails too.
    """

    per_member = ("value", "growth", "length", "floor")
    geodesic = False
    length: np.ndarray

    def start(self, curvature: np.ndarray, count: np.ndarray) -> None:
        super().start(curvature, count)
        self.floor, self.length = self.value, np.ones_like(self.value)

    def update(self, accepted: np.ndarray, ratio: np.ndarray) -> None:
        hopeless = ~accepted & (np.isnan(ratio) | (self.length < 0.1))
        relaxed = np.where(accepted & (self.length == 1), self.value / 10, self.value)
        self.value = np.where(hopeless, 100 * self.value, np.maximum(relaxed, self.floor))
        self.growth = np.where(accepted, 2.0, self.growth * (1 + hopeless))
        self.length = np.where(accepted | hopeless, 1.0, self.length / 2)


class Tenfold(GainRatio):
    """MATLAB's rule: mu falls tenfold after a success and grows tenfold after a failure."""

    per_member = ("mu", "unit")
    geodesic = False

    def start(self, curvature: np.ndarray, count: np.ndarray) -> None:
        self.mu = np.full(len(count), self.first)
        self.unit = count.astype(float)  # MATLAB damps J'J / N

    @property
    def value(self) -> np.ndarray:
        return self.mu * self.unit

    def update(self, accepted: np.ndarray, ratio: np.ndarray) -> None:
        self.mu = np.where(accepted, np.maximum(self.mu * 0.1, 1e-20), self.mu * 10)

    def exhausted(self) -> np.ndarray:
        return self.mu > 1e10

    def shown(self) -> np.ndarray:
        return self.mu
