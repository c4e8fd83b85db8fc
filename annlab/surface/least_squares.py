"""Ordinary least squares, its F tests, and backward elimination that keeps the hierarchy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annlab.surface.terms import Term, model_matrix, owners

ROUNDING = 1e-20  # a share of the total sum of squares that only the arithmetic has left
FEWEST_EFFECTS = 6  # from which Lenth's median says anything


@dataclass(frozen=True)
class LeastSquares:
    """Held as R of QR = [model matrix, y], which is all that a fit of fewer terms needs."""

    terms: list[Term]
    triangle: np.ndarray  # (columns + 1, columns + 1)
    rows: int

    @classmethod
    def of(
        cls, terms: list[Term], coded: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> "LeastSquares":
        both = np.column_stack([model_matrix(terms, coded), y]) * np.sqrt(weights)[:, None]
        square = np.pad(both, [(0, max(both.shape[1] - len(both), 0)), (0, 0)])
        return cls(terms, _triangle(square), len(y))

    def without(self, term: Term) -> "LeastSquares":
        kept = np.append(owners(self.terms) != self.terms.index(term), True)
        terms = [each for each in self.terms if each is not term]
        return LeastSquares(terms, _triangle(self.triangle[:, kept]), self.rows)

    @cached_property
    def inverse(self) -> np.ndarray:
        """The coefficients' covariance is the residual mean square times inverse @ inverse.T"""
        return np.linalg.inv(self.triangle[:-1, :-1])

    @cached_property
    def coefficients(self) -> np.ndarray:
        return self.inverse @ self.triangle[:-1, -1]

    @property
    def inflation(self) -> float:
        """The largest variance inflation factor."""
        spreads = (self.triangle[1:, :-1] ** 2).sum(axis=0)
        return float((spreads * (self.inverse**2).sum(axis=1)).max(initial=1))

    @property
    def df(self) -> int:
        """Of the residual."""
        return self.rows - len(self.inverse)

    @property
    def total(self) -> float:
        """The sum of squares about the mean."""
        return float((self.triangle[1:, -1] ** 2).sum())

    @property
    def residual(self) -> float:
        return self.tidy(self.triangle[-1, -1] ** 2)

    @property
    def variance(self) -> float:
        return self.residual / self.df if self.df else np.nan

    def tidy(self, sum_sq: float) -> float:
        return float(sum_sq) if sum_sq > ROUNDING * self.total else 0.0

    @cached_property
    def sums(self) -> np.ndarray:
        """(terms,) how much the residual sum of squares would grow without each (type III)."""
        owner, found = owners(self.terms), []
        for index in range(len(self.terms)):
            b, root = self.coefficients[owner == index], self.inverse[owner == index]
            found.append(self.tidy(b @ np.linalg.solve(root @ root.T, b)))
        return np.array(found)

    @property
    def sizes(self) -> np.ndarray:
        """(terms,) their degrees of freedom."""
        return np.array([len(term.columns) for term in self.terms], int)

    def lenth(self) -> tuple[float, float]:
        """A variance and its degrees of freedom from the small effects (Lenth, 1989), or NaN."""
        effects = np.sqrt(self.sums[self.sizes == 1])
        if len(effects) < FEWEST_EFFECTS or any(term.kind == "blend" for term in self.terms):
            return np.nan, np.nan
        small = effects[effects <= 2.5 * 1.5 * np.median(effects)]
        return float(1.5 * np.median(small)) ** 2, len(effects) / 3

    def p_values(self, variance: float, df: float) -> np.ndarray:
        """(terms,) against that error."""
        return f_test(self.sums, self.sizes, variance, df)[1]


def _triangle(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def f_test(
    sum_sq: np.ndarray | float, df: np.ndarray | float, variance: float, error_df: float
) -> tuple[np.ndarray, np.ndarray]:
    """F and p; NaN if there is no error to test against."""
    from scipy.special import fdtrc

    with np.errstate(all="ignore"):
        f = np.divide(sum_sq, df) / variance
    return f, fdtrc(df, error_df, f)


def eliminated(fit: LeastSquares, alpha: float) -> LeastSquares:
    """Remove the term with the largest p above `alpha`, refit, and go on until there is none.

    A saturated fit is judged by Lenth's error throughout: the smallest effects, once pooled, would
    make all the others look real.
    """
    fixed = None if fit.df else fit.lenth()
    if fixed and np.isnan(fixed[0]):
        return fit
    while fit.terms:
        p = np.nan_to_num(fit.p_values(*(fixed or (fit.variance, fit.df))), nan=1.0)
        p *= _removable(fit.terms)
        if p.max() <= alpha:
            break
        fit = fit.without(fit.terms[int(p.argmax())])
    return fit


def _removable(terms: Sequence[Term]) -> list[bool]:
    needed = {name for term in terms for name in term.parents}
    return [term.name not in needed and term.kind not in ("blend", "blocks") for term in terms]
