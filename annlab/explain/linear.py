"""What straight lines say about the table itself: Pearson's r and a multiple regression."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.explain.factors import Factor
from annlab.explain.intervals import critical_t
from annlab.explain.space import Space
from annlab.explain.tables import measured_rows
from annlab.model.model import Model

# Each band's largest |r|, rounded to two decimals.
BANDS = {"negligible": 0.2, "weak": 0.35, "moderate": 0.67, "strong": 0.9, "very strong": 1.0}
INTERCEPT = "(intercept)"


def pearson(model: Model, table: pd.DataFrame, groups: Any = None) -> pd.DataFrame:
    """Columns `target, input, r, low, high, band`: each input's correlation with the target.

    A category has the correlation ratio, less what its number of levels gives by chance. The 95%
    interval comes from leaving out each row, or each of the `groups` (a label for each row).
    """
    features, y, usable = measured_rows(model, table)
    units = usable if groups is None else pd.factorize(np.asarray(groups)[usable])[0]
    return correlations(model, Space.of(model, features), features, y, units)


def correlations(
    model: Model, space: Space, features: np.ndarray, y: np.ndarray, units: np.ndarray
) -> pd.DataFrame:
    """`pearson`, from features, targets and each row's independent unit."""
    records = []
    for target, measured in zip(model.targets, y.T):
        known = ~np.isnan(measured)
        blocks = pd.factorize(units[known])[0]
        if blocks.max(initial=0) >= 200:
            blocks = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks] % 200
        for factor in space.factors:
            values = _correlation(
                factor, features[:, _columns(factor)][known], measured[known], blocks
            )
            r, low, high = _jackknifed(values, signed=len(factor.free) == 1)
            records.append((target, factor.name, r, low, high, band(r)))
    return pd.DataFrame(records, columns=["target", "input", "r", "low", "high", "band"])


def _jackknifed(values: np.ndarray, signed: bool) -> np.ndarray:
    """r and its interval: from r on Fisher's scale, or from the adjusted R^2 as it is."""
    scaled = np.arctanh(values.clip(-1 + 1e-15, 1 - 1e-15)) if signed else values
    others = scaled[1:][np.isfinite(scaled[1:])]
    freedom = len(others) - 1
    half = critical_t(freedom) * np.sqrt(freedom * others.var()) if freedom > 0 else np.nan
    ends = scaled[0] + np.array([0, -half, half])
    return np.tanh(ends) if signed else np.sqrt(ends.clip(0, 1))


def band(r: float) -> str:
    """The name of a correlation's strength; empty if it is undefined."""
    return next((name for name, most in BANDS.items() if round(abs(r), 2) <= most), "")


def _columns(factor: Factor) -> list[int]:
    return list(factor.marks if factor.levels else factor.free)


def _correlation(factor: Factor, x: np.ndarray, y: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """(1 + blocks,) on all rows, then without each block: r of a number, else adjusted R^2."""

    def sums(values: np.ndarray | None) -> np.ndarray:
        each = np.bincount(blocks, values)
        return each.sum() - np.append(0, each)

    count = sums(None)
    with np.errstate(all="ignore"):
        y = (y - y.sum() / len(y)) * (len(y) and np.ptp(y) > 0)
        total = sums(y * y) - sums(y) ** 2 / count
        if factor.levels:
            sizes, totals = (np.array([sums(v * level) for level in x.T]) for v in (1, y))
            explained = (totals**2 / sizes.clip(1)).sum(axis=0) - sums(y) ** 2 / count
            fitted = (sizes > 0).sum(axis=0) - 1
        else:
            x = (x - x[:1]).T
            means = np.array([sums(a) for a in x]).T / count[:, None]
            cross = np.array([sums(a * y) for a in x]).T - means * sums(y)[:, None]
            square = np.array([[sums(a * b) for a in x] for b in x]).T
            square -= count[:, None, None] * means[:, None] * means[:, :, None]
            if len(x) == 1:
                varies = square[:, 0, 0] > 1e-12 * square[0, 0, 0]
                r = cross[:, 0] / np.sqrt(square[:, 0, 0] * total)
                return np.where(varies, r.clip(-1, 1), np.nan)
            inverse = np.linalg.pinv(np.nan_to_num(square))
            explained, fitted = np.einsum("bi,bij,bj->b", cross, inverse, cross), len(x)
        adjusted = 1 - (1 - explained / total) * (count - 1) / (count - 1 - fitted)
        return np.where(count - 1 > fitted, adjusted, np.nan)


def regression(model: Model, table: pd.DataFrame, groups: Any = None) -> pd.DataFrame:
    """The least-squares plane through the table, with a row for the intercept and each input.

    Columns `target, input, coefficient, standard_error, df, f, p`. A category, a set of fractions
    or a set of tied inputs has one F test with `df` degrees of freedom, and a coefficient only if
    that is 1. `p` takes the rows as independent, as a spreadsheet does. With `groups` (a label for
    each row), `p_grouped` allows for rows of one experiment erring together. What the rows cannot
    determine is NaN.
    """
    features, y, usable = measured_rows(model, table)
    space = Space.of(model, features, near=False)
    terms = {factor.name: _columns(factor)[bool(factor.levels) :] for factor in space.factors}
    for places in space.mixtures:
        names = [space.input_at[place] for place in places]
        terms = {
            (" & ".join(names) if name in names else name): (
                list(places[:-1]) if name in names else columns
            )
            for name, columns in terms.items()
        }
    codes = None if groups is None else pd.factorize(np.asarray(groups)[usable])[0]
    x = features[:, [place for columns in terms.values() for place in columns]]
    owners = np.repeat([INTERCEPT, *terms], [1, *map(len, terms.values())])
    blocks = []
    for target, measured in zip(model.targets, y.T):
        known = ~np.isnan(measured)
        if known.any():
            found = _tests(
                x[known], measured[known], owners, None if codes is None else codes[known]
            )
            blocks += [{"target": target} | record for record in found]
    columns = ["target", "input", "coefficient", "standard_error", "df", "f", "p"]
    return pd.DataFrame(blocks, columns=columns + ["p_grouped"] * (groups is not None))


def _tests(
    x: np.ndarray, y: np.ndarray, owners: np.ndarray, groups: np.ndarray | None
) -> list[dict[str, Any]]:
    """Wald tests from the singular values of the standardised design, which may lack full rank."""
    from scipy.special import fdtrc

    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    rank = int((singular > 1e-9 * singular[0]).sum())
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    # The user's coefficients are `units @` those of the design.
    units = np.diag(np.append(1, 1 / spread))
    units[0, 1:] = -centre / spread
    projected = left.T @ y
    residuals, spare = y - left @ projected, len(y) - rank
    noise = residuals @ residuals / spare if spare else np.nan
    if groups is not None:
        scores = pd.DataFrame(left * residuals[:, None]).groupby(groups).sum().to_numpy()
        count = len(scores)

    records = []
    for name in dict.fromkeys(owners.tolist()):
        asked = units[owners == name]
        record: dict[str, Any] = {"input": name, "df": 0}
        tested = _determined(asked, right)
        if df := len(tested):
            mapping = tested @ right.T / singular
            basis = np.linalg.qr(mapping.T)[0]
            effect = projected @ basis
            with np.errstate(all="ignore"):
                f = effect @ effect / df / noise
            record |= {"df": df, "f": f, "p": fdtrc(df, spare, f)}
            if len(asked) == 1:
                row = asked[0] @ right.T / singular
                error = np.sqrt(noise * row @ row)
                record |= {"coefficient": row @ projected, "standard_error": error}
            if groups is not None and spare and count > df + 1:
                root = scores @ basis
                covariance = root.T @ root * count / (count - 1) * (len(y) - 1) / spare
                if np.linalg.eigvalsh(covariance)[0] > 1e-9 * noise:
                    wald = effect @ np.linalg.solve(covariance, effect) / df
                    record["p_grouped"] = fdtrc(df, count - 1, wald)
        records.append(record)
    return records


def _determined(asked: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The combinations of the `asked` coefficients that the rows determine, one a row."""
    asked = asked[asked.any(axis=1)]
    if not len(asked):
        return asked
    asked = asked / np.linalg.norm(asked, axis=1, keepdims=True)
    combinations, open_part, _ = np.linalg.svd(asked - asked @ right.T @ right, full_matrices=False)
    return combinations[:, open_part < 1e-6].T @ asked
