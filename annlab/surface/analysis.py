"""All that a paper reports of a response surface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from annlab.surface.equation import Equation, equation, symbols
from annlab.surface.fitted import Surface
from annlab.surface.least_squares import f_test
from annlab.surface.stationary import StationaryPoint, stationary_points
from annlab.surface.terms import model_matrix

ANOVA = ["target", "term", "df", "sum_sq", "mean_sq", "f", "p"]
KINDS = ("blocks", "blend", "linear", "product", "by category", "square", "curvature")  # as listed


@dataclass(frozen=True, repr=False)
class ResponseSurface:
    """One target's. A statistic that the runs do not determine is NaN. Print it for a summary."""

    target: str
    surface: Surface
    # These hold the rows that it was fitted to.
    features: np.ndarray
    variables: np.ndarray  # see `Experiment`
    y: np.ndarray
    weights: np.ndarray
    row_numbers: np.ndarray
    blocks: np.ndarray | None = None  # labels
    grouped: bool = False  # whether rows of one experiment err together
    derived: bool = False  # whether some inputs are computed from others, and so cannot move alone
    declared: bool = False  # whether the saved model obeys what the user knows, as this does not
    estimated: tuple[int, ...] = ()  # the numbers of the rows in which an input is blank

    def __repr__(self) -> str:
        from annlab.surface.wording import summary

        return summary(self)

    @cached_property
    def coded(self) -> Equation:
        return equation(self.surface, self.target, self.features, coded=True)

    @cached_property
    def real(self) -> Equation:
        return equation(self.surface, self.target, self.features, coded=False)

    @property
    def coding(self) -> pd.DataFrame:
        """`input, symbol, origin, step`: symbol = (input - origin) / step. NaN for a category."""
        coding = self.surface.coding
        first = [place.start for place in coding.encoding.slices.values()]
        numbers = {"origin": coding.origin[first], "step": coding.step[first]}
        numeric = coding.encoding.numeric[first]
        table = pd.DataFrame(symbols(coding).items(), columns=["input", "symbol"])
        return table.assign(**{k: np.where(numeric, v, np.nan) for k, v in numbers.items()})

    @property
    def block_effects(self) -> dict[str, float]:
        """What each block adds to the equation."""
        labels = [] if self.blocks is None else self.blocks.tolist()
        return dict(sorted(dict(zip(labels, self.surface.shifts(self.variables).tolist())).items()))

    @cached_property
    def anova(self) -> pd.DataFrame:
        """Each term is tested as if added last, and the lack of fit against the pure error."""
        fit = self.surface.fit
        _, setting = np.unique(self.variables, axis=0, return_inverse=True)
        means = np.bincount(setting, self.weights * self.y) / np.bincount(setting, self.weights)
        pure = fit.tidy(self.weights @ (self.y - means[setting]) ** 2)
        pure_df = fit.rows - len(means)
        error = fit.variance, fit.df

        def row(term: str, df: int, sum_sq: float, *against: float) -> list[object]:
            f, p = map(float, f_test(sum_sq, df, *against) if against and df else [np.nan] * 2)
            mean_sq = sum_sq / df if df and term != "total" else np.nan
            return [self.target, term, df, sum_sq, mean_sq, f, p]

        terms = sorted(zip(fit.terms, fit.sums), key=lambda pair: KINDS.index(pair[0].kind))
        repeated = (pure / pure_df, pure_df) if pure_df else ()
        misfit = fit.tidy(fit.residual - pure) * (fit.df > pure_df)
        rows = [
            row("model", fit.rows - 1 - fit.df, fit.tidy(fit.total - fit.residual), *error),
            *(row(term.name, len(term.columns), sum_sq, *error) for term, sum_sq in terms),
            row("residual", fit.df, fit.residual),
            row("lack of fit", fit.df - pure_df, misfit, *(repeated if pure else ())),
            row("pure error", pure_df, pure),
            row("total", fit.rows - 1, fit.total),
        ]
        return pd.DataFrame(rows, columns=ANOVA)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """`row, measured, fitted, residual, leverage` and the internally `studentised` residual."""
        fit = self.surface.fit
        matrix = model_matrix(fit.terms, self.variables)
        fitted = matrix @ fit.coefficients
        leverage = self.weights * ((matrix @ fit.inverse) ** 2).sum(axis=1)
        leverage[leverage > 1 - 1e-9] = 1
        spread = np.sqrt(fit.variance * (1 - leverage) / self.weights)
        table = pd.DataFrame({"row": self.row_numbers, "measured": self.y, "fitted": fitted})
        return table.assign(
            residual=self.y - fitted,
            leverage=leverage,
            studentised=(self.y - fitted) / np.where(spread > 0, spread, np.nan),
        )

    @cached_property
    def statistics(self) -> dict[str, float]:
        """Adequate precision is the fitted values' range over the root of their mean variance."""
        fit, rows = self.surface.fit, self.residuals
        deleted = rows["residual"] / (1 - rows["leverage"]).where(rows["leverage"] < 1)
        press, deviation = self.weights @ deleted.to_numpy() ** 2, np.sqrt(fit.variance)
        total, mean = np.float64(fit.total), np.average(self.y, weights=self.weights)
        noise = deviation * np.sqrt((fit.rows - fit.df) / self.weights.sum())
        with np.errstate(all="ignore"):
            found = {
                "r2": 1 - fit.residual / total,
                "adjusted_r2": 1 - fit.variance * (fit.rows - 1) / total,
                "predicted_r2": 1 - press / total,
                "adequate_precision": np.ptp(rows["fitted"]) / noise,
                "press": press,
                "deviation": deviation,
                "mean": mean,
                "cv_percent": 100 * deviation / abs(mean),
            }
        return {key: float(value) if np.isfinite(value) else np.nan for key, value in found.items()}

    @cached_property
    def effects(self) -> pd.DataFrame:
        """`term, t, p` by Lenth's method, which needs no residual. Empty for too few terms."""
        fit = self.surface.fit
        variance, df = fit.lenth()
        with np.errstate(all="ignore"):
            tests = {"t": np.sqrt(fit.sums / variance), "p": fit.p_values(variance, df)}
        table = pd.DataFrame({"term": [term.name for term in fit.terms]} | tests)
        return table[(fit.sizes == 1) & (variance > 0)]

    @cached_property
    def stationary(self) -> list[StationaryPoint]:
        """None, one, or one for each level of the categories that move it."""
        return [] if self.derived else stationary_points(self.surface, self.features)

    @property
    def aliases(self) -> dict[str, list[str]]:
        """For a term of the model, those that the runs cannot tell from it."""
        aliases = self.surface.estimable.aliases
        return {t.name: aliases[t.name] for t in self.surface.fit.terms if t.name in aliases}

    @property
    def omitted(self) -> list[str]:
        """The other terms that the runs cannot estimate."""
        return self.surface.estimable.omitted

    @property
    def removed(self) -> list[str]:
        """By backward elimination."""
        names = {term.name for term in self.surface.fit.terms}
        return [term.name for term in self.surface.estimable.terms if term.name not in names]
