"""Columns that restate the target give a perfect score and a useless model.

A target that was worked out from other columns differs from its formula by rounding alone. One that
was measured differs from any law by noise as well. That is the test, whatever the formula.
"""

from collections.abc import Iterator
from math import log

import numpy as np
import pandas as pd

from annlab.data.equal_rows import equal_rows, fingerprints
from annlab.data.leak_formulas import Proposal, propose
from annlab.data.resolution import has_levels, rounding_step
from annlab.io.wording import listed

BY_CHANCE = 1e-3  # the accepted odds of so close a fit among unrelated columns
JUDGED_ROWS = 2_000
FEWEST_VALUES = 8  # of a target or a reading

MOST_DIVISIONS = 20
COARSEST = 0.05  # of misfit / the target's spread: a mere trend can be within coarser rounding
GAIN = 3  # by which each further fitted number brings a formula closer to any smooth trend
OUTLIER = 4  # times what rounding allows


def find_leak(
    x: pd.DataFrame, y: pd.DataFrame, experiments: pd.DataFrame
) -> tuple[list[str], str] | None:
    """The readings that give a target away, and a clause that names every column involved."""
    numbers = x.select_dtypes(float)
    for name, target in y.items() if x.shape[1] > 1 and not numbers.empty else ():
        known = target.notna().to_numpy()
        with np.errstate(all="ignore"):
            found = _by_formula(numbers[known], target[known]) or _by_experiment(
                x[known], target[known].to_numpy(), experiments[known]
            )
        if found:
            readings, others, where = found
            beside = f", with {listed([*map(repr, others)])}," if others else ""
            claim = f"{'restate' if len(readings) > 1 else 'restates'} the target {name!r}"
            return readings, f"{listed([*map(repr, readings)])}{beside} {claim}{where}"
    return None


def _by_formula(x: pd.DataFrame, y: pd.Series) -> tuple[list[str], list[str], str] | None:
    if y.nunique() < FEWEST_VALUES:
        return None
    # Repeats of a value come last, so that the search does not see a plateau alone.
    rows = np.random.default_rng(0).permutation(len(y))
    repeats = y.groupby(y.to_numpy()[rows]).cumcount().to_numpy()
    rows = rows[np.argsort(repeats, kind="stable")[:JUDGED_ROWS]]
    values, target = x.iloc[rows].to_numpy(), y.to_numpy(float)[rows]
    for proposal in sorted(propose(values, target), key=lambda each: len(each.places)):
        places = np.array(proposal.places)
        read = np.array([not _is_setting(x.iloc[:, place], y) for place in places])
        # What settings alone give is a calculated response, and there to be learnt.
        if read.any() and (slopes := _slopes(proposal, values, target, read)) is not None:
            readings = places[read][_results(values, target, places[read], slopes[read])]
            return list(x.columns[readings]), list(x.columns[np.setdiff1d(places, readings)]), ""
    return None


def _is_setting(column: pd.Series, target: pd.Series) -> bool:
    """Whether it has a handful of values, or far fewer than the target and each equally often."""
    counts = column.value_counts()
    regular = has_levels(column) or (counts == counts.median()).mean() > 0.8
    return len(counts) < FEWEST_VALUES or (regular and 2 * len(counts) <= target.nunique())


def _slopes(
    proposal: Proposal, values: np.ndarray, target: np.ndarray, read: np.ndarray
) -> np.ndarray | None:
    """(its columns,) the formula's usual slopes, if it holds to within rounding and not by chance.

    Only the columns that were `read` are rounded: a setting is exact.
    """
    goal, half = proposal.scale(target), rounding_step(target) / 2
    own = np.abs(proposal.scale(np.abs(target) + half) - proposal.scale(np.abs(target)))
    columns = {place: values[:, place] for place in proposal.places}
    halves = np.array([rounding_step(column) / 2 for column in columns.values()])
    terms = proposal.design(columns)
    moved = [proposal.design(columns | {p: columns[p] + h}) for p, h in zip(columns, halves)]
    moves = np.nan_to_num(moved - terms, posinf=0, neginf=0)  # (columns, rows, terms)
    finite, points = np.isfinite(goal), equal_rows(fingerprints([goal, *terms.T]))
    terms = np.nan_to_num(terms, posinf=0, neginf=0)
    trusted = np.isin(np.arange(len(goal)), proposal.rows) & finite
    weights = _fit(terms, goal, trusted / own)[0]
    # The weights of a sum, a mean or a product are small whole multiples of one number.
    whole = np.round(weights / np.abs(weights).min())[:, None]
    simple = [(whole, read & False), (whole, read)] * bool(np.abs(whole).max() <= 4)
    # Free weights make a plane, whose noise may happen to be as large as its inputs' rounding.
    for mix, carried in [*simple, (np.eye(len(weights)), read & False)]:
        kept, shifts = trusted, moves @ weights
        for _ in range(3):
            allowed = own + np.abs(shifts[carried]).sum(axis=0)
            fitted, misfit, leverage = _fit(terms @ mix, goal, kept / allowed)
            kept, shifts = finite & (np.abs(misfit) <= OUTLIER * allowed), moves @ (mix @ fitted)
        fitting, outliers = len(np.unique(points[kept])), len(np.unique(points[finite & ~kept]))
        if (spare := fitting - len(fitted) - 1) < 4 or outliers > 2 + fitting / 20:
            continue
        spread = np.quantile(np.abs(goal[kept] - np.median(goal[kept])), 0.68)
        close = np.quantile(np.abs(misfit[kept]), 0.6) * GAIN ** (len(fitted) - 1) / spread
        odds = spare * np.log(np.median(own[kept] + np.abs(misfit[kept])) / spread)
        odds += proposal.length + outliers * log(fitting)
        rounded = _is_rounding(misfit[kept], own[kept], shifts[carried][:, kept], leverage[kept])
        if close < COARSEST and odds < log(BY_CHANCE) and rounded:
            return np.median(shifts / halves, axis=1)
    return None


def _fit(terms: np.ndarray, goal: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """By weighted least squares with a constant: the slopes, and each row's misfit and leverage."""
    design, weights = np.column_stack([terms, np.ones(len(goal))]), np.nan_to_num(weights)
    weighted = design * weights[:, None]
    norms = np.linalg.norm(weighted, axis=0) + 1e-300
    inverse = np.linalg.pinv(weighted / norms) / norms[:, None]
    slopes = inverse @ np.nan_to_num(goal * weights)
    return slopes[:-1], goal - design @ slopes, (weighted * inverse.T).sum(axis=1)


def _is_rounding(
    misfit: np.ndarray, own: np.ndarray, shifts: np.ndarray, leverage: np.ndarray
) -> bool:
    """Whether the misfits are those of the target's `own` half step, alone or with the `shifts`
    (columns, rows) that half a step of each column makes.

    A column may be exact though it looks rounded. It counts only if the misfits fill its step.
    """
    halves = np.abs(np.vstack([own, shifts[np.argsort(np.median(np.abs(shifts), axis=1))]]))
    bounds, variances = halves.cumsum(axis=0), (halves**2).cumsum(axis=0) / 3
    spare = max(len(misfit) - leverage.sum(), 1)
    ratios, luck = (misfit**2 / variances).sum(axis=1) / spare, 1 + 3 / np.sqrt(spare)
    beyond = np.abs(misfit) > 1.02 * bounds + 2 * np.sqrt(variances * leverage)
    filled = (ratios > 0.8 / luck) | (np.arange(len(halves)) == 0)
    within = (ratios < 1.1 * luck) & (beyond.mean(axis=1) <= 0.02)
    return bool((filled & within).any())


def _results(
    values: np.ndarray, target: np.ndarray, places: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """(places,) which of a formula's columns are known only after the experiment.

    What is chosen beforehand is chosen freely, and a result moves with the other columns. Of close
    rivals the last is taken, and with it any that the formula treats alike, as it does replicates.
    """
    ranks = pd.DataFrame(np.column_stack([values, target])[:300]).rank().to_numpy()
    ranks = np.nan_to_num((ranks - ranks.mean(axis=0)) / ranks.std(axis=0))
    shared = (ranks[:, places].T @ ranks / len(ranks)) ** 2
    shared[np.arange(len(places)), places] = 0
    chance = 2 * log(values.shape[1] + 1) / len(ranks)
    ties = (shared * (shared > chance))[:, :-1].sum(axis=1) + shared[:, -1] / 2
    return np.isclose(slopes, slopes[ties >= 0.7 * ties.max()][-1], rtol=0.05, atol=0)


def _by_experiment(
    x: pd.DataFrame, target: np.ndarray, experiments: pd.DataFrame
) -> tuple[list[str], list[str], str] | None:
    """A column that the target is a straight line of within each experiment.

    An experiment is a value of one of the `experiments` columns, a value of an input that has few
    of them (the initial concentration), or an unbroken stretch of rows (a curve).
    """
    numbers, head = x.select_dtypes(float), slice(JUDGED_ROWS)
    values = numbers.to_numpy()
    named = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in experiments.items()]
    for number, groups in enumerate([*named, *_divisions(x)]):
        shares = _explained(values[head], target[head], groups[head])
        for place in np.argsort(-shares)[: min(np.count_nonzero(shares > 0.95), 5)]:
            line = groups.any() and _is_line(values[:, place], target, groups)
            if line and (number < len(named) or _is_driven(values, target, groups)):
                return [numbers.columns[place]], [], " within each experiment"
    return None


def _is_driven(values: np.ndarray, target: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a second input moves the target within groups, as time does. If none does, the
    first may well be the cause of the target and not its echo."""
    shares = np.sort(_explained(values, target, groups))
    by_chance = (groups.max() + 1) / max(len(groups) - groups.max() - 1, 1)
    return len(shares) > 1 and shares[-2] > min(2 * by_chance + 0.1, 0.5)


def _divisions(x: pd.DataFrame) -> Iterator[np.ndarray]:
    """Ways to divide the rows into experiments, each as a code for every row."""
    counts = x.iloc[:JUDGED_ROWS].nunique()
    few = counts.index[counts.between(2, min(len(x) / 3, 200))][:MOST_DIVISIONS]
    codes = [pd.factorize(x[name], use_na_sentinel=False)[0] for name in few]
    changes = [change for code in codes if (change := np.diff(code) != 0).mean() < 1 / 3]
    values = x.select_dtypes(float).to_numpy()
    falls = np.diff(values, axis=0) < -np.ptp(values, axis=0) / 10
    clocks = falls[:, falls.mean(axis=0) < 1 / 5]  # that start again
    yield np.r_[0, np.column_stack([*changes, clocks]).any(axis=1).cumsum()]
    yield from codes


def _explained(values: np.ndarray, target: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(columns,) the share of the target's variance within groups that each column explains."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.diff(starts, append=len(groups))
    both = np.column_stack([values, target])[order]
    both /= np.maximum(np.abs(both).max(axis=0), 1e-300)
    both -= np.repeat(np.add.reduceat(both, starts) / sizes[:, None], sizes, axis=0)
    squares, products = (
        np.add.reduceat(both**2, starts),
        np.add.reduceat(both * both[:, -1:], starts),
    )
    explained = (products**2 / np.maximum(squares, 1e-300)).sum(axis=0)
    # A target that has not yet moved in these rows rules nothing out.
    return explained[:-1] / explained[-1] if explained[-1] > 1e-9 else np.ones(values.shape[1])


def _is_line(column: np.ndarray, target: np.ndarray, groups: np.ndarray) -> bool:
    # Only an experiment in which the target takes three values can show a line.
    levels = pd.Series(target).groupby(groups).nunique().to_numpy()
    telling = levels[groups] > 2
    if np.maximum(levels - 2, 0).sum() < 4 or telling.mean() < 0.5 or _is_schedule(column, groups):
        return False
    own, half, kept = rounding_step(target) / 2, rounding_step(column) / 2, telling

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, kept * values)[groups]

    for _ in range(3):  # each pass leaves out the worst outlier of each experiment
        sizes = np.maximum(sums(np.ones(len(column))), 1)
        dx, dy = column - sums(column) / sizes, target - sums(target) / sizes
        squares = np.maximum(sums(dx**2), 1e-300)
        slope, leverage = sums(dx * dy) / squares, 1 / sizes + dx**2 / squares
        misfit, shift = dy - slope * dx, np.abs(slope) * half
        rounded = _is_rounding(misfit[kept], own[kept], shift[None, kept], leverage[kept])
        if rounded and kept @ misfit**2 < COARSEST**2 * (kept @ dy**2):
            return bool((telling & ~kept).sum() <= 2 + telling.sum() / 20)
        excess = pd.Series(kept * np.abs(misfit) / np.sqrt(np.maximum(1 - leverage, 1e-9)))
        worst = excess == excess.groupby(groups).transform("max")
        kept = kept & ~(worst & (excess > OUTLIER * (own + shift))).to_numpy()
    return False


def _is_schedule(column: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the experiments share a few values, as sampling times do and results do not."""
    codes, values = pd.factorize(column)
    shared = len(pd.unique(groups * len(values) + codes)) / len(values)
    return len(values) <= 100 and shared >= max(1.5, (groups.max() + 1) / 3)
