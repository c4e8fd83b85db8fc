"""Finds the inputs that were computed from others: formulas are proposed, and then judged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import comb, e, log

import numpy as np

from annlab.constraints.constraint import Constraint, precision
from annlab.constraints.linear import BY_CHANCE, explaining, is_new
from annlab.constraints.proposal import Proposal
from annlab.constraints.setting import read_found
from annlab.data.encoding import Encoding
from annlab.data.equal_rows import equal_rows, fingerprints, first_rows

MOST_INPUTS = 100  # a wider table holds spectra or descriptors, not recipes
PROPOSING, JUDGING = 64, 2000  # rows
BEAM = 16  # ratios that are grown further
MOST_PARTS = 12  # of a ratio's two sums together
MOST_FACTORS, HIGHEST_POWER = 5, 4
QUOTIENT = np.array([1.0, -1.0])  # its powers
NEAR = 0.04  # a misfit, as a share of the input's value and of its spread
EXCEPTIONS = 0.02  # the share of rows that may miss; with more, it is a habit and no definition

Way = Callable[[np.ndarray, int, np.ndarray], Iterator[Proposal]]  # from rows, subject and others


def find_formulas(
    rows: np.ndarray, encoding: Encoding, known: Sequence[Constraint]
) -> list[Constraint]:
    """The formulas of these distinct rows that add to the `known` equalities and to each other."""
    varied = encoding.numeric & (np.ptp(rows, axis=0) > 0)
    if not 1 < varied.sum() <= MOST_INPUTS:
        return []
    sample = rows[np.random.default_rng(0).permutation(len(rows))[:JUDGING]]
    usable = np.flatnonzero(varied & (rows.min(axis=0) >= 0))

    def search(subjects: np.ndarray, signed: list[Way], positive: list[Way]) -> Iterator[Proposal]:
        for subject in subjects.tolist():
            few = sample[sample[:, subject] != 0][:PROPOSING]
            others = usable[(usable != subject) & (few[:, usable] != few[:1, usable]).any(axis=0)]
            if len(others) and np.ptp(few[:, subject]) > 0:
                ways = signed + positive if few[:, subject].min() > 0 else signed
                proposed = (formula for way in ways for formula in way(few, subject, others))
                step = precision(sample[:, subject])
                yield from filter(None, (_fitted(f, sample, step, len(usable)) for f in proposed))

    found = list(search(np.flatnonzero(varied), [_products], [_quotient, _ratios]))
    if ratios := [each for each in found if np.array_equal(each.powers, QUOTIENT)]:
        left = np.setdiff1d(usable, [each.subject for each in found])
        found += search(left, [], [partial(_extended, ratios)])

    names = encoding.owners.tolist()
    formulas: list[Constraint] = []
    for proposal in _ranked(found, sample, len(usable)):
        earlier = [*known, *formulas]
        formula = read_found(proposal.written(names), rows, names, earlier)
        own = formula.subject == proposal.subject and not _restates(formula, earlier)
        if own and is_new(formula, earlier, sample):
            formulas.append(formula)
    return formulas


def _products(rows: np.ndarray, subject: int, others: np.ndarray) -> Iterator[Proposal]:
    """A product of powers is linear in logarithms. The powers must be halves or thirds."""
    others, own = others[rows[:, others].min(axis=0) > 0], rows[:, subject]
    logs = np.log(rows[:, others])
    forms = [(own, (10.0, e))] + ([(np.log(own), (0.0,))] if own.min() > 0 else [])
    for values, bases in forms if len(others) else ():
        every = _sparse_fit(logs, values)
        # Among few distinct points, inputs that play no part can take up the rounding.
        closest = np.abs(np.corrcoef(logs.T, values)[-1, :-1]).argmax()
        alone = np.eye(len(others))[closest] * _sparse_fit(logs[:, [closest]], values)
        for slopes, base in product((every, alone), bases):
            powers = np.round(6 * slopes * (log(base) if base else 1)) / 6
            chosen = np.flatnonzero(powers)
            linear = not base and powers[chosen].tolist() == [1]
            simple = 0 < len(chosen) <= MOST_FACTORS and np.abs(powers).max() <= HIGHEST_POWER
            if simple and not linear:
                yield Proposal(
                    subject, np.eye(len(rows.T))[:, others[chosen]], powers[chosen], base
                )


def _quotient(rows: np.ndarray, subject: int, others: np.ndarray) -> Iterator[Proposal]:
    """The two inputs whose plain ratio is the subject in most rows, whatever the rest hold."""
    logs = np.log10(np.where(rows > 0, rows, np.nan)).T.astype(np.float32)
    factors = (logs[subject] - logs[others])[:, None] + logs[others]  # (above, below, rows)
    hits = (np.abs(factors - factors.round()) < NEAR / 4).mean(axis=2) * (1 - np.eye(len(others)))
    if hits.max() >= 0.45:
        pair = others[list(np.unravel_index(hits.argmax(), hits.shape))]
        yield Proposal(subject, np.eye(len(rows.T))[:, pair], QUOTIENT)


def _ratios(rows: np.ndarray, subject: int, others: np.ndarray) -> Iterator[Proposal]:
    """One sum of inputs over another, by a beam search that adds an input to either at a time."""
    values, own = rows[:, others].T, rows[:, subject] / rows[:, subject].mean()
    additions = np.eye(2 * len(others), dtype=bool).reshape(-1, 2, len(others))
    beam, misfits = np.zeros((1, 2, len(others)), bool), np.array([np.inf])
    for _ in range(MOST_PARTS):
        grown = (beam[:, None] | additions).reshape(-1, *beam.shape[1:])
        above, below = (
            side @ values + ~side.any(1, keepdims=True) for side in grown.swapaxes(0, 1)
        )
        ratios = above / np.where(below > 0, below, np.inf)
        misfit = np.abs(ratios / (ratios.mean(axis=1, keepdims=True) + 1e-300) - own).mean(axis=1)
        # An input that hardly helps would fill the beam with copies of one ratio.
        helps = np.flatnonzero(misfit < 0.95 * misfits.repeat(len(additions)))
        misfits, order = (a[:BEAM] for a in np.unique(misfit[helps], return_index=True))
        beam = grown[helps[order]]
        for sides in beam[np.all(beam.any(axis=2), axis=1) & (misfits < 0.5 * own.std())][:3]:
            yield Proposal(subject, np.eye(len(rows.T))[:, others] @ sides.T, QUOTIENT)


def _extended(
    ratios: Sequence[Proposal], rows: np.ndarray, subject: int, others: np.ndarray
) -> Iterator[Proposal]:
    """The best of other inputs' `ratios` with one more part, as liquid is water and activator.

    Among many correlated inputs, the beam can lose the first parts of a long sum.
    """
    own, least, best = rows[:, subject] / rows[:, subject].mean(), np.inf, []
    for ratio in (each for each in ratios if subject not in each.indices):
        spare = np.setdiff1d(others, ratio.indices)
        added = np.eye(2)[:, :, None, None] * rows[:, spare].T  # (sum, side added to, spare, rows)
        above, below = (rows @ ratio.sums).T[:, None, None] + added
        values = above / np.where(below > 0, below, np.inf)
        misfits = np.abs(values / (values.mean(axis=2, keepdims=True) + 1e-300) - own).mean(axis=2)
        if misfits.min(initial=np.inf) < least:
            side, place = np.unravel_index(misfits.argmin(), misfits.shape)
            (sums := ratio.sums.copy())[spare[place], side] = 1
            least, best = misfits.min(), [Proposal(subject, sums, QUOTIENT)]
    yield from best


def _sparse_fit(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(columns,) the slopes of the few that give the values, and zero for the rest."""
    slopes, count = np.zeros(columns.shape[1]), columns.shape[1]
    if values.std() > 1e-9 * np.abs(values).max():
        correlation = np.corrcoef(columns.T, values)
        chosen = explaining(correlation, count, np.arange(count + 1) < count, len(values))
        centred = columns[:, chosen] - columns[:, chosen].mean(axis=0)
        slopes[chosen] = np.linalg.lstsq(centred, values - values.mean())[0]
    return slopes


def _fitted(formula: Proposal, rows: np.ndarray, step: np.ndarray, inputs: int) -> Proposal | None:
    """The formula with its factor, if enough rows fit it. `step` is the subject's rounding."""
    own, value = rows[:, formula.subject], formula.value(rows)
    used = (own != 0) & (value != 0)
    undefined = ((rows @ formula.sums == 0) & (formula.powers < 0)).any(axis=1)
    if not used.any() or own[undefined].any():
        return None
    if formula.base:
        factor = formula.base ** np.clip(np.median((own - value)[used]), -99, 99)
    else:
        factor = np.median(own[used] / value[used])
    if not 0 < factor < np.inf:
        return None
    typical = float(np.median(np.abs(own[used])))
    for tried in (_plain(factor), float(factor)):
        fitted = replace(formula, factor=tried, typical=typical)
        fits = _fits(fitted, rows, step)
        enough = (~fits).sum() <= max(EXCEPTIONS * used.sum(), used.sum() >= 20)
        if enough and _beyond_chance(fitted, rows[used], fits[used], inputs):
            return fitted
    return None


def _fits(formula: Proposal, rows: np.ndarray, step: np.ndarray) -> np.ndarray:
    """(rows,) whether each is near the formula, or within the subject's rounding `step`."""
    own = rows[:, formula.subject]
    size = own.std() if formula.base else np.minimum(own.std(), np.abs(own))
    near = np.maximum(NEAR * size, np.minimum(0.75 * step, 0.3 * own.std()))
    return np.abs(formula.misfit(rows)) <= near


def _beyond_chance(formula: Proposal, rows: np.ndarray, fits: np.ndarray, inputs: int) -> bool:
    """Whether so many distinct points would hardly fit one among all formulas of this length.

    A point fits by luck with odds of about the misfit over the spread. Inputs with few levels also
    coincide exactly; repeats of a point speak against that only if no row is an exception.
    """
    points = first_rows(equal_rows(fingerprints(rows[:, formula.indices].T)))
    fitting = rows[points[fits[points]]]
    # The spread is that of the rows that fit, so (a + b) / (a + b) gains nothing from the rest.
    if len(fitting) < 3 or not np.ptp(own := fitting[:, formula.subject]):
        return False
    levels = max(len(np.unique(rows[:, place])) for place in formula.indices)
    share = np.abs(formula.misfit(fitting)).mean() / own.std()
    log_odds = max(
        (len(fitting) - 1) * log(2 * share + 1e-3),
        (1 - len(rows if fits.all() else fitting)) * log(levels),
    )
    choices = _length(formula, inputs) + log(comb(len(points), len(fitting)))
    return log_odds + choices < log(BY_CHANCE)


def _length(formula: Proposal, inputs: int) -> float:
    """The logarithm of the number of formulas with as many parts and fitted numbers."""
    fitted = formula.factor != _plain(formula.factor)
    return np.count_nonzero(formula.sums) * log(2 * inputs) + fitted * log(20)


def _plain(factor: float) -> float:
    """The nearest power of ten, as for a percentage or a change of unit."""
    return 10.0 ** round(np.log10(factor))


def _ranked(formulas: list[Proposal], rows: np.ndarray, inputs: int) -> list[Proposal]:
    """By how briefly each describes its subject (Rissanen, 1978), which weighs fit against length.

    If a = b / c fits about as well as c = b / a, the smaller subject is taken for the ratio.
    """
    costs, kinds = [], [(_length(formula, inputs), *formula.indices) for formula in formulas]
    least = dict.fromkeys(kinds, np.inf)
    for formula, kind in zip(formulas, kinds):
        shares = np.abs(formula.misfit(rows)) / rows[:, formula.subject].std()
        misfit = np.minimum(shares, 0.5).mean()  # a typing error counts only so much
        costs.append(len(rows) * log(misfit + NEAR / 20) + kind[0])
        least[kind] = min(least[kind], costs[-1])
    ranks = [
        (least[kind], cost > least[kind] + len(rows) / 3, formula.typical)
        for formula, kind, cost in zip(formulas, kinds, costs)
    ]
    return [formulas[place] for place in sorted(range(len(ranks)), key=ranks.__getitem__)]


def _restates(formula: Constraint, known: Sequence[Constraint]) -> bool:
    """Whether it is another formula, solved for another input."""
    for other in (each for each in known if each.subject is not None):
        shared = np.intersect1d(other.indices, formula.indices)
        if other.subject in shared and len(shared) >= min(3, len(other.indices)):
            return True
    return False
