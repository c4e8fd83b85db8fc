"""The things that can be given an importance: an input, or several that only change together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annlab.constraints.constraint import Constraint
from annlab.constraints.setting import needed
from annlab.data.encoding import Encoding

TWINS = 0.995  # the correlation from which two numbers are as good as one
IN_STEP = 0.999  # the same for ranks, as of a dose and its logarithm
FEWEST_ROWS = 8  # of evidence, before inputs without an equality are taken to change together


@dataclass(frozen=True)
class Factor:
    """Numbers have `follow`; a category, with all that its level decides, has `states`."""

    inputs: tuple[str, ...]  # the first one leads
    indices: np.ndarray  # among the features
    free: np.ndarray  # the places of the numbers that can be set apart from each other
    follow: np.ndarray  # (free, places) how each place changes per unit of each free one
    states: np.ndarray  # (levels, places) the features at each level that occurs
    frequencies: np.ndarray  # (levels,) they sum to 1
    levels: tuple[str, ...] = ()
    marks: tuple[int, ...] = ()  # the place of the feature that is 1 at each level
    curve: np.ndarray | None = None  # (points, places) if its numbers follow no straight line
    formulas: tuple[Constraint, ...] = ()  # of the numbers that are computed from the others
    restored: tuple[Constraint, ...] = ()  # its equalities, if nothing else would keep them

    @property
    def name(self) -> str:
        return " & ".join(self.inputs)

    @property
    def regressors(self) -> list[int]:
        """The places of the features that say all that there is to say of it."""
        return list(self.marks if self.levels else self.free[self.follow.any(axis=1)])


def find_factors(
    encoding: Encoding,
    rows: np.ndarray,
    equalities: Sequence[Constraint],
    near: bool = True,
) -> tuple[list[Factor], list[np.ndarray]]:
    """The factors of these rows (rows, features), and the places of each set of fractions.

    With `near`, numbers that are all but perfectly correlated, or in step, are one factor too, and
    so are those of a formula. A regression does without that: its standard errors show how little
    they can be told apart.
    """
    names = encoding.names
    varied = set(encoding.owners[(rows != rows[:1]).any(axis=0)])
    linear = [e for e in equalities if e.is_linear and (near or e.total or _is_tight(e, rows))]
    indices = {name: np.arange(s.start, s.stop) for name, s in encoding.slices.items()}
    sums = [
        each.inputs
        for each in linear
        if (each.total or 0) > 0 and len(each.inputs) > 2 and (rows[:, each.indices] >= 0).all()
    ]
    joint = [each.inputs for each in linear if each.inputs not in sums]
    joint += _twins(encoding, rows) if near else []
    decided = _decided(encoding, rows)
    fixed = {name for group in decided for name in group}
    curved = [e for e in equalities if near and not e.is_linear and fixed.isdisjoint(e.inputs)]
    formulas = [each for each in curved if each.subject is not None]
    computed = {formula.subject for formula in formulas}
    # Fractions are a mixture unless something else sets one of them as well.
    bound = [name for group in [*joint, *sums, *decided] for name in group]
    bound += [name for name in names if indices[name][0] in computed]
    mixtures = [group for group in sums if all(bound.count(name) == 1 for name in group)]
    fractions = [indices[name][0] for group in mixtures for name in group]
    parts = {name for each in curved for name in each.inputs}
    joint += [group for group in sums if group not in mixtures or not parts.isdisjoint(group)]
    joint += [each.inputs for each in curved]
    joint = [tuple(name for name in group if name in varied) for group in joint]
    formulas.sort(key=lambda formula: len(needed(formula.indices, curved)))  # parts first
    loose = [each for each in linear if each.inputs not in mixtures and not _is_tight(each, rows)]
    loose += [each for each in curved if each.subject is None]

    sets = {name: {name} for name in names}
    for group in joint + decided:
        merged = set().union(*(sets[name] for name in group))
        sets |= dict.fromkeys(merged, merged)
    groups = dict.fromkeys(tuple(n for n in names if n in sets[name]) for name in names)
    levels = {column.name: column.levels for column in encoding.inputs}
    factors = []
    for group in groups:
        inputs = tuple(sorted(group, key=lambda n: (-len(levels[n]), indices[n][0] in computed)))
        own = np.concatenate([indices[name] for name in inputs])
        its = [formula for formula in formulas if formula.subject in own]
        if levels[inputs[0]]:
            factors.append(_category(inputs, own, rows[:, own], levels[inputs[0]]))
            continue
        touching = [each for each in (*linear, *curved) if np.isin(each.indices, own).any()]
        restored = any(each is other for each in touching for other in loose)
        factor = _numbers(inputs, own, rows[:, own], its, fractions)
        factors.append(replace(factor, restored=tuple(touching) * restored))
    return factors, [np.concatenate([indices[name] for name in group]) for group in mixtures]


def _is_tight(equality: Constraint, rows: np.ndarray) -> bool:
    terms = rows * equality.coefficients
    return bool(terms.sum(axis=1).std() < 0.01 * terms.std(axis=0).max())


def _numbers(
    inputs: tuple[str, ...],
    indices: np.ndarray,
    values: np.ndarray,
    formulas: list[Constraint],
    fractions: list[int],
) -> Factor:
    """An input is free if the ones before it leave more than a tenth of its spread open.

    The subjects of the `formulas` come last, and are never free. The `fractions` always are.
    """
    plain = Factor(inputs, indices, indices[:1], np.ones((1, 1)), values[:0], np.empty(0))
    if len(indices) == 1:
        return plain
    spread, free = values.std(axis=0), [0]
    standard = (values - values.mean(axis=0)) / spread
    in_step = (abs(_rank_correlation(values)) > IN_STEP).all()
    for place in range(1, len(indices) + 1):
        slopes = np.linalg.lstsq(standard[:, free], standard)[0]
        left_over = (standard - standard[:, free] @ slopes).std(axis=0)
        if place < len(indices) - len(formulas) and left_over[place] > 0.1 and not in_step:
            free.append(place)
    curve = None
    if in_step and left_over.max() > 0.02:
        rising = np.sort(values, axis=0)
        first = np.unique(rising[:, 0], return_index=True)[1]
        curve = np.where(slopes[0] > 0, rising, rising[::-1])[first]
    follow = slopes * spread / spread[free, None]
    last = [p for p in np.flatnonzero(np.isin(indices, fractions)).tolist() if p not in free]
    free, follow = free + last, np.pad(follow, [(0, len(last)), (0, 0)])  # the others imply it
    exact = () if in_step else tuple(formulas)
    return replace(plain, free=indices[free], follow=follow, curve=curve, formulas=exact)


def _category(
    inputs: tuple[str, ...], indices: np.ndarray, values: np.ndarray, levels: tuple[str, ...]
) -> Factor:
    if not len(values):
        values = np.eye(len(levels))
    codes = values[:, : len(levels)].argmax(axis=1)
    seen, first, counts = np.unique(codes, return_index=True, return_counts=True)
    names, marks = tuple(levels[code] for code in seen), tuple(indices[seen])
    states, frequencies = values[first], counts / len(values)
    return Factor(inputs, indices, indices[:0], values[:0], states, frequencies, names, marks)


def _twins(encoding: Encoding, rows: np.ndarray) -> list[tuple[str, ...]]:
    """Pairs such as two thermometers in one bath."""
    if len(rows) < FEWEST_ROWS:
        return []
    names = encoding.owners
    usable = encoding.numeric & (np.ptp(rows, axis=0) > 0)
    values = rows[:, usable]
    if values.shape[1] < 2:
        return []
    ranks = abs(_rank_correlation(values))
    # One far row can make any two inputs correlate, so their ranks must agree as well.
    close = (abs(np.corrcoef(values.T)) > TWINS) & (ranks > 0.95) | (ranks > IN_STEP)
    return [tuple(names[usable][pair].tolist()) for pair in np.argwhere(np.triu(close, 1))]


def _rank_correlation(values: np.ndarray) -> np.ndarray:
    """Of the ranks among distinct values, so that many shared zeros do not put inputs in step."""
    ranks = [np.unique(column, return_inverse=True)[1] for column in values.T]
    return np.asarray(np.corrcoef(ranks))


def decided_by(rows: np.ndarray, marks: slice) -> tuple[np.ndarray, np.ndarray]:
    """(features,) those that never change within a level of a category; each level's first row."""
    _, first, level = np.unique(rows[:, marks].argmax(axis=1), True, True)
    steady = (rows == rows[first][level]).all(axis=0)
    return steady & (len(rows) - len(first) >= FEWEST_ROWS), first


def _decided(encoding: Encoding, rows: np.ndarray) -> list[tuple[str, ...]]:
    """Each category with the inputs that its level decides, as a material does its density."""
    joint: list[tuple[str, ...]] = []
    for column in sorted(encoding.inputs, key=lambda column: -len(column.levels)):
        taken = {name for group in joint for name in group}
        if not column.levels or column.name in taken or not len(rows):
            continue
        steady, varied = decided_by(rows, encoding.slices[column.name])[0], np.ptp(rows, axis=0) > 0
        group = tuple(
            name
            for name, place in encoding.slices.items()
            if steady[place].all() and varied[place].any() and name not in taken
        )
        joint += [group] * (len(group) > 1)
    return joint
