"""Linear constraints that the inputs obey within rounding, such as fractions that sum to 1."""

from collections.abc import Iterable, Sequence
from math import comb, log

import numpy as np

from annlab.constraints.constraint import TYPED, Constraint, precision
from annlab.constraints.expression import quoted
from annlab.constraints.setting import read_found, weighted_sum
from annlab.data.encoding import Encoding
from annlab.data.equal_rows import equal_rows, fingerprints, first_rows

MOST_INPUTS = 30  # that one input is explained by
LOOSEST = 0.1  # the misfit, as a share of an input's spread, beyond which it is only correlated
EXACT = 1e-12  # a share of variance that is lost in the arithmetic
BY_CHANCE = 1e-3  # the accepted odds of an equality in unrelated inputs
ALONE = 0.99  # the leverage of a point that a fit passes through wherever it lies
NEW = 0.1  # the share of an equality's slope that earlier ones must leave unexplained


def find_linear(features: np.ndarray, encoding: Encoding) -> list[Constraint]:
    """Independent equalities among the numeric inputs, each with as few inputs as it needs."""
    indices = np.flatnonzero(encoding.numeric & (np.ptp(features, axis=0) > 0))
    if len(indices) < 2:
        return []
    names = encoding.owners
    centred = features[:, indices] - features[:, indices].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0)
    correlation = centred.T @ centred
    # 1 / the inverse's diagonal is the share of each input's variance that the others leave over.
    left_over = 1 / np.diag(np.linalg.inv(correlation + 1e-9 * np.eye(len(indices))))
    suspects = np.flatnonzero(left_over < LOOSEST**2)
    if not len(suspects):
        return []
    rows = features[first_rows(equal_rows(fingerprints(features[:, indices].T)))]
    free = np.ones(len(indices), bool)
    equalities = []
    for subject in suspects[::-1]:
        free[subject] = False
        others = explaining(correlation, subject, free, len(rows))
        involved = indices[[*others, subject]]
        text = _equality(rows, involved, names, len(indices)) if others else None
        if text:
            equalities.append(read_found(text, features, names.tolist()))
        else:
            free[subject] = True
    return equalities[::-1]


def independent(features: np.ndarray, equalities: Iterable[Constraint]) -> np.ndarray:
    """(features,) those that are true, less one for each equality, which the others then give."""
    free = features.copy()
    for equality in equalities:
        free[np.flatnonzero(free & (equality.coefficients != 0))[-1:]] = False
    return free


def is_new(equality: Constraint, known: Sequence[Constraint], rows: np.ndarray) -> bool:
    """Whether it constrains the inputs in a direction that the `known` equalities leave free."""
    every, centre = [*known, equality], rows.mean(axis=0, keepdims=True)
    for each in (each for each in every if each.subject is not None):
        centre[:, each.subject] = each.value(centre)
    slopes = np.vstack([each.slopes(centre) for each in every]) * rows.std(axis=0)
    others, own = slopes[:-1], slopes[-1]
    rest = own - own @ np.linalg.pinv(others) @ others
    return bool(np.linalg.norm(rest) > NEW * np.linalg.norm(own))


def explaining(correlation: np.ndarray, subject: int, free: np.ndarray, rows: int) -> list[int]:
    """The few free inputs that give `subject`, by stepwise regression; none if they do not."""
    chosen: list[int] = []
    factor = np.zeros((0, len(free)))  # the chosen inputs' rows of a Cholesky factor
    variance, covariance = np.ones(len(free)), correlation[subject].copy()
    while variance[subject] > EXACT and len(chosen) < min(MOST_INPUTS, 3 * rows // 4):
        usable = free & (variance > 100 * EXACT)
        if not usable.any():
            break
        gain = np.where(usable, covariance**2 / np.maximum(variance, EXACT), -1)
        best = int(np.argmax(gain >= gain.max() * (1 - EXACT)))  # of equals, the first
        row = (correlation[best] - factor[:, best] @ factor) / np.sqrt(variance[best])
        factor = np.vstack([factor, row])
        variance -= row**2
        covariance -= row * row[subject]
        chosen.append(best)
    if variance[subject] > LOOSEST**2:
        return []
    while len(chosen) > 1:
        inverse = np.linalg.inv(correlation[np.ix_(chosen, chosen)])
        slopes = inverse @ correlation[chosen, subject]
        misfit = max(1 - slopes @ correlation[chosen, subject], EXACT)
        loss = slopes**2 / np.diag(inverse)  # what the misfit would grow by without each
        # An input stays if it halves the misfit, and by more than luck could with these few rows.
        if loss.min() > misfit * max(1, 30 / max(rows - len(chosen) - 1, 1)):
            break
        del chosen[int(loss.argmin())]
    return sorted(chosen)


def _equality(rows: np.ndarray, involved: np.ndarray, names: np.ndarray, inputs: int) -> str | None:
    """The simplest equality that gives the last of the `involved` features from the others."""
    values = rows[:, involved]
    subject = values[:, -1]
    steps = np.column_stack([precision(column) for column in values.T])
    for kind, coefficients, constant, fitted in _forms(values):
        misfit = np.abs(values @ coefficients - constant)
        # Rounding moves a value by up to half a step, evenly: its mean square is step^2 / 12.
        rounding = steps * np.abs(coefficients)
        typed = TYPED * constant if kind == "sum" and constant in (1, 100) else 0
        within = misfit.max() <= typed or (
            misfit.max() <= 0.6 * rounding.sum(axis=1).max()
            and np.mean(misfit**2) <= 3 * np.mean((rounding**2).sum(axis=1)) / 12
        )
        share = np.sqrt(np.mean(misfit**2)) / subject.std()
        if not within or share >= LOOSEST or (kind == "linear" and _bent_to_fit(values[:, :-1])):
            continue
        if _beyond_chance(values, share, fitted, inputs):
            return _written(values, names[involved].tolist(), coefficients, constant)
    return None


def _forms(values: np.ndarray) -> list[tuple[str, np.ndarray, float, int]]:
    """Kind, coefficients, constant and count of fitted numbers of each form, simplest first."""
    others, subject = values[:, :-1], values[:, -1]
    ones = np.ones(values.shape[1])
    total = float(np.median(values.sum(axis=1)))
    forms = [("sum", ones, whole, 0) for whole in (1.0, 100.0) if abs(total / whole - 1) < 0.02]
    forms.append(("sum", ones, float(f"{total:.12g}"), 1))
    if others.shape[1] == 1:
        ratio = others[:, 0] @ subject / (others[:, 0] @ others[:, 0])
        forms.append(("proportional", np.array([-ratio, 1]), 0.0, 1))
    scale = others.std(axis=0)
    standard = (others - others.mean(axis=0)) / scale
    slopes = np.linalg.lstsq(standard, subject - subject.mean())[0] / scale
    constant = float(np.mean(subject - others @ slopes))
    if abs(constant) < 1e-9 * subject.std():
        constant = 0.0
    return [*forms, ("linear", np.append(-slopes, 1), constant, len(ones))]


def _bent_to_fit(others: np.ndarray) -> bool:
    """Whether several points each have a fitted number to themselves, and so test nothing.

    In a compilation, a rule of one study's mixes can be bent through the few mixes of the others.
    One such point is allowed, as for an additive that was tried once.
    """
    points = np.unique(others, axis=0)
    basis = np.linalg.qr(points - points.mean(axis=0))[0]
    leverage = 1 / len(points) + (basis**2).sum(axis=1)
    return bool((leverage > ALONE).sum() > 1)


def _beyond_chance(values: np.ndarray, share: float, fitted: int, inputs: int) -> bool:
    """Whether so good a fit is unlikely among all the sets of this many inputs.

    Each distinct point beyond those that the fitted numbers use up lands this close with odds of
    about `share`. Inputs with few levels also coincide exactly, as often as two rows share a level.
    """
    points = len(np.unique(equal_rows(fingerprints(values.T))))
    counts = np.unique(values[:, -1], return_counts=True)[1]
    coincidence = np.sum((counts / len(values)) ** 2)
    log_odds = max(
        (points - fitted) * log(max(2 * share, EXACT)), (len(values) - fitted) * log(coincidence)
    )
    return log_odds + log(comb(inputs, values.shape[1])) < log(BY_CHANCE)


def _written(
    values: np.ndarray, names: list[str], coefficients: np.ndarray, constant: float
) -> str:
    """With the fewest digits that fit the `values` about as well."""
    if (coefficients == 1).all():
        return f"{weighted_sum(((1, name) for name in names), 1)} = {constant:.12g}"
    numbers, worst = np.append(-coefficients[:-1], constant), values @ coefficients - constant
    for digits in range(4, 13):
        *slopes, offset = (float(f"{number:.{digits}g}") for number in numbers)
        misfit = values[:, -1] - values[:, :-1] @ slopes - offset
        if np.abs(misfit).max() <= 1.1 * np.abs(worst).max() + 1e-9 * np.ptp(values[:, -1]):
            break
    return f"{quoted(names[-1])} = {weighted_sum(zip(numbers, [*names[:-1], '']), digits)}"
