"""The readings that a target was worked out from."""

import numpy as np
import pandas as pd

MOST_COLUMNS = 60  # the formulas of three columns are too many to try beyond this


def find_formula(x: pd.DataFrame, y: pd.DataFrame) -> tuple[list[str], str] | None:
    """The readings that a target was calculated from, and a clause that says how."""
    for name, target in y.items():
        numbers = x.select_dtypes(float)[target.notna()].iloc[:, :MOST_COLUMNS]
        rows = np.random.default_rng(0).permutation(len(numbers))[:200]
        values, measured = numbers.to_numpy()[rows], target.dropna().to_numpy()[rows]
        if len(np.unique(measured)) < 8 or numbers.shape[1] < 2:
            continue
        columns = list(map(str, numbers.columns))
        with np.errstate(all="ignore"):
            repeats, ratio = _replicates(values, measured), _ratio(values, measured)
        if repeats:
            found = [columns[place] for place in repeats]
            return found, f"the target {name!r} is the mean of {', '.join(map(repr, found))}"
        if ratio:
            final, *others = (columns[place] for place in dict.fromkeys(ratio))
            beside = " and ".join(map(repr, others))
            return [final], f"{final!r}, with {beside}, restates the target {name!r}"
    return None


def _replicates(values: np.ndarray, target: np.ndarray) -> list[int]:
    """The columns that each lie close to the target, and have it for their mean."""
    gaps = np.sqrt(((values - target[:, None]) ** 2).mean(axis=0))
    closest = np.argsort(gaps)[: np.count_nonzero(gaps < 0.6 * target.std())]
    for count in range(len(closest), 1, -1):
        if _equal(values[:, closest[:count]].mean(axis=1), target):
            return sorted(closest[:count])
    return []


def _ratio(values: np.ndarray, target: np.ndarray) -> tuple[int, int, int] | None:
    """A reading a, and settings b and c, if the target is proportional to a / c or (b - a) / c.

    These are a load over its area, a removal (c is b) and an uptake (c is the dose). A reading has
    many values and a setting few, which tells them from a law that links the inputs to the target.
    """
    counts = np.array([len(np.unique(column)) for column in values.T])
    settings = np.flatnonzero(2 * counts <= len(target))
    for a in np.flatnonzero(2 * counts > len(target)):
        for b in settings:
            trials = [(values[:, a], b)]
            if (values[:, a] <= values[:, b]).mean() > 0.9:
                trials += [(values[:, b] - values[:, a], c) for c in settings]
            for top, c in trials:
                ratio = top / values[:, c]
                factors = np.sort(target / ratio)
                factors = factors[np.isfinite(factors)]
                if len(factors) and _equal(ratio * factors[len(factors) // 2], target):
                    return int(a), int(b), int(c)
    return None


def _equal(calculated: np.ndarray, target: np.ndarray) -> bool:
    """Whether nine rows in ten agree, as nearly as rounded readings can."""
    slack = min(0.005 * np.abs(target).max(), 0.02 * target.std())
    return bool((np.abs(calculated - target) <= slack).mean() >= 0.9)
