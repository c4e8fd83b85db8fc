"""Which rows are one experiment, so that a model is scored on experiments that it has not seen."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.data.curves import curve_axis, equal_rows, fingerprints, first_rows, series_length
from annlab.data.dataset import Grouping
from annlab.data.dependence import (
    drifting_blocks,
    near_repeats,
    ordered_blocks,
    searched,
    shared_inputs,
)
from annlab.data.order import Order, as_times
from annlab.data.roles import why_not_input
from annlab.data.run_sheet import are_separate_runs
from annlab.data.spellings import merged, spellings
from annlab.io.identifiers import words
from annlab.io.labels import to_labels

FEWEST_GROUPS = 3
SHORTEST_CURVE = 5
SHORTEST_LOG = 20
UNDO = 'To score single rows instead, add dataset.group=none (in Python, groups="none").'
QUANTITIES = re.compile(
    "t|time|age|s|sec|min|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?|cycles?|dose|dosage"
    "|ph|%|pct|percent|ratio|ppm|[mk]?g|[mc]?m|m?l|m?mol|bar|[kmg]?pa|v|w"
)


def find_groups(
    x: pd.DataFrame,
    identifiers: pd.DataFrame,
    named: pd.Series | None = None,
    search: bool = True,
    y: pd.DataFrame | None = None,
    others: pd.DataFrame | None = None,
    gaps: pd.DataFrame | None = None,
    order: Order = True,
) -> Grouping:
    """Group the rows by the `named` column, else by a repeating identifier, else as curves.

    Failing those, and given `y`, by their dependence. A date among the `others` may order them.
    `gaps` marks the cells of `x` that were blank, and hold another row's value. A declared
    `order` comes before any search.
    """
    prints = fingerprints(column for _, column in x.items())
    replicates = equal_rows(prints)
    if named is not None:
        return _by_column(named, x, prints, replicates)
    if isinstance(order, pd.Series):
        assert y is not None
        return _by_order(order.loc[x.index], x, y, replicates)
    points = replicates.max() + 1
    repeated = len(x) - points
    plain = Grouping(
        replicates,
        description="Rows are treated as independent"
        + (f"; {repeated} repeat the inputs of another row and stay with it." if repeated else "."),
    )
    if not search:
        return plain
    # A label that was typed twice by mistake, or that only marks replicates, makes no groups.
    repeating = [c for _, c in identifiers.items() if _filled(c).nunique() <= 0.9 * points]
    found = [_by_column(column, x, prints, replicates) for column in repeating]
    if usable := [(g, g.groups) for g in found if g.groups is not None]:
        best, groups = _most_cautious(usable, prints)
        if y is None or best.along or not _parts_repeats(x, groups, replicates):
            return best
        found = []
    if others is not None and are_separate_runs(others):
        return plain
    curves = _by_curves(x, prints, replicates)
    if curves and curves.groups is not None:
        return curves
    measured = x if gaps is None else x.mask(gaps)
    dependent = None if y is None else _by_dependence(x, measured, y, others, replicates, order)
    return dependent or (found[0] if found else curves or plain)


def _by_dependence(
    x: pd.DataFrame,
    measured: pd.DataFrame,
    y: pd.DataFrame,
    others: pd.DataFrame | None,
    replicates: np.ndarray,
    drift: bool,
) -> Grouping | None:
    """The widest groups that the numbers show, whose score is the hardest test."""
    first = first_rows(replicates)
    x, y = searched(x.iloc[first]), y.iloc[first]
    if x.empty:
        return None
    found = []
    if (settings := near_repeats(x)) is not None:
        found.append((settings, "group", "whose inputs differ only as measuring error would"))
    if shared := shared_inputs(x, y):
        names = ", ".join(map(repr, shared[:3])) + f" and {len(shared) - 3} more" * (
            len(shared) > 3
        )
        groups = equal_rows(fingerprints(x[name] for name in shared))
        found.append((groups, "group", f"that share {names}, as a mix or a material does"))
    rest = x[[]] if others is None else others.iloc[first]
    for name, order in _orders(x, rest) if drift and not found else []:
        ordered = x.iloc[order], y.iloc[order], measured.iloc[first[order]][x.columns]
        if (blocks := drifting_blocks(*ordered)) is not None:
            reason = f"in the order of {name}, along which inputs and target drift"
            found.append((blocks[np.argsort(order)], "block", reason))
            break
    if not found:
        return None
    return _described(replicates, *min(found, key=lambda each: each[0].max()), UNDO)


def _by_order(
    places: pd.Series, x: pd.DataFrame, y: pd.DataFrame, replicates: np.ndarray
) -> Grouping:
    first = first_rows(replicates)
    order = np.argsort(places.to_numpy()[first], kind="stable")
    blocks = ordered_blocks(x.iloc[first[order]], y.iloc[first[order]])
    blocks = np.unique(blocks, return_inverse=True)[1][np.argsort(order)]
    return _described(replicates, blocks, "block", f"in the order of {places.name}")


def _described(
    replicates: np.ndarray, groups: np.ndarray, noun: str, reason: str, advice: str = ""
) -> Grouping:
    """`groups` has a code for each distinct row."""
    labels = [f"{noun} {number + 1}" for number in range(groups.max() + 1)]
    text = f"The rows form {_count(len(labels), noun)} {reason}. {advice}".strip()
    return Grouping(replicates, groups[replicates].astype(int), labels, description=text)


def _orders(x: pd.DataFrame, others: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The orders in which the rows may have been measured: by a date, as filed, by a counter."""
    for name, column in others.items():
        if why_not_input(column) == "dates":
            yield repr(name), np.argsort(as_times(column).to_numpy(), kind="stable")
    yield "the table", np.arange(len(x))
    for name, column in [*others.items(), *x.items()]:
        if column.dtype.kind in "iuf":
            steps = np.diff(np.sort(column.to_numpy(float)))
            if steps.min() > 0 and np.isclose(steps, steps.min()).mean() > 0.5:
                yield repr(name), np.argsort(column.to_numpy())


def is_counter(column: pd.Series, x: pd.DataFrame) -> bool:
    """Whether each of its values has the same settings, as the numbers of replicates do.

    Then the inputs' means differ less between its values than chance would make them.
    """
    numbers, count = x.select_dtypes(float), column.nunique()
    numbers = numbers.loc[:, numbers.std() > 0]
    if numbers.shape[1] < 2 or not 1 < count <= len(column) / 3:
        return False
    between = numbers.groupby(column).transform("mean").var() / numbers.var()
    chance = (count - 1) / (len(column) - 1)
    return bool(between.max() < 0.5 and (between < 0.1 * chance).sum() > 1)


def _filled(column: pd.Series) -> pd.Series:
    """Labels for every row. One that stands only on the first row of its block covers the block."""
    if column.dtype.kind not in "iuf":
        column = merged(column := to_labels(column), spellings(column))
    if column.dropna().is_unique:
        column = column.ffill()
    return column.astype(object).where(column.notna(), "(blank)")


def _by_column(
    column: pd.Series, x: pd.DataFrame, prints: np.ndarray, replicates: np.ndarray
) -> Grouping:
    labelled, names = pd.factorize(_filled(column))
    joined = _merge_repeats(labelled, replicates)
    moving = _moving_inputs(x, prints, joined, replicates)
    if moving:
        # Two runs of one recipe are the same experiment, even if sampled at other moments.
        recipes = equal_rows(np.delete(prints, moving, axis=0))[first_rows(joined)][joined]
        if len(np.unique(recipes)) >= FEWEST_GROUPS:
            joined = pd.factorize(recipes)[0]
    # What is still shared is a control or a starting point. It joins the first group that has it.
    owner = joined[first_rows(replicates)][replicates]
    groups, kept = pd.factorize(owner)

    members: list[list[str]] = [[] for _ in range(joined.max() + 1)]
    for name, group in zip(names, joined[first_rows(labelled)]):
        members[group].append(_shown(name))
    text = f"{column.name!r} divides the rows into {_count(len(names), 'group')}"
    if len(members) < len(names):
        text += f", or {len(members)} once those that repeat each other's inputs are joined"
    if moved := int((owner != joined).sum()):
        text += f" ({_count(moved, 'row')} moved to an earlier group that has the same inputs)"
    along = str(x.columns[moving[0]]) if moving else None
    if along:
        text += f"; each is a curve along {along!r}"
    labels = [" + ".join(members[g][:3]) + " + ..." * (len(members[g]) > 3) for g in kept]
    return _if_enough(Grouping(replicates, groups, labels, str(column.name), along, text + "."))


def _merge_repeats(groups: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """Join each group to the one that holds most of its points, where that is over half of them.

    Joining all groups that share any point would let one control mix chain them all together.
    """
    count = groups.max() + 1
    point, group = np.divmod(np.unique(replicates * count + groups), count)
    sizes = np.bincount(group)
    # Each point is held by the largest group that has it, so links never run in a circle.
    ranked = np.argsort(-sizes, kind="stable")
    best = np.full(point[-1] + 1, count)
    np.minimum.at(best, point, np.argsort(ranked)[group])
    pairs, shared = np.unique(group * count + ranked[best[point]], return_counts=True)
    group, holder = np.divmod(pairs, count)
    repeats = 2 * shared > sizes[group]
    parent = np.arange(count)
    parent[group[repeats]] = holder[repeats]
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return pd.factorize(parent[groups])[0]


def _held(prints: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(inputs,) the share of rows, after the first of each group, that keep that first's value."""
    first = first_rows(groups)
    same = (prints == prints[:, first[groups]]).sum(axis=1) - len(first)
    return same / max(len(groups) - len(first), 1)


def _moving_inputs(
    x: pd.DataFrame, prints: np.ndarray, groups: np.ndarray, replicates: np.ndarray
) -> list[int]:
    """The inputs that run along the groups if these are curves, else none."""
    moving = np.flatnonzero(_held(prints, groups) < 1).tolist()
    if not moving or not set(moving) <= set(_numeric(x)):
        return []
    length = series_length(groups[first_rows(replicates)])
    if len(moving) == 1:
        return moving if length >= 3 else []
    if length >= SHORTEST_CURVE and _in_step(x, moving, groups):
        return moving
    # An instrument logs other signals beside its clock, such as a heat flow.
    steps = x.iloc[:, moving].groupby(groups).diff().dropna()
    clocks = [place for place, rises in zip(moving, (steps > 0).mean()) if rises > 0.9]
    logged = clocks and length >= SHORTEST_LOG
    return [*clocks, *(place for place in moving if place not in clocks)] if logged else []


def _in_step(x: pd.DataFrame, inputs: list[int], groups: np.ndarray) -> bool:
    """Whether these inputs move as one inside each group, as time and temperature do on a ramp."""
    sizes = np.bincount(groups)

    def standardised(place: int) -> np.ndarray:
        values = x.iloc[:, place].to_numpy(float)
        centred = values - (np.bincount(groups, values) / sizes)[groups]
        norms = np.sqrt(np.bincount(groups, centred**2))
        return centred / np.where(norms > 0, norms, 1)[groups]

    leader = standardised(inputs[0])
    correlations = (np.bincount(groups, leader * standardised(other)) for other in inputs[1:])
    return all(np.average(np.abs(r), weights=sizes) > 0.9 for r in correlations)


def _most_cautious(
    usable: list[tuple[Grouping, np.ndarray]], prints: np.ndarray
) -> tuple[Grouping, np.ndarray]:
    """Of nested identifiers the widest (a study, not its mixes), whose score is the harder test.

    Of crossed ones (a run, and the sample's number in its run), the one that fixes the most inputs.
    """

    def inside(inner: np.ndarray, outer: np.ndarray) -> bool:
        agreeing = np.mean(outer[first_rows(inner)][inner] == outer)
        return bool(outer.max() < inner.max() and agreeing > 0.9)

    widest = [pair for pair in usable if not any(inside(pair[1], other) for _, other in usable)]
    return max(widest, key=lambda pair: _held(prints, pair[1]).sum())


def _parts_repeats(x: pd.DataFrame, groups: np.ndarray, replicates: np.ndarray) -> bool:
    """Whether the repeats of a setting lie in different groups, as with replicates' numbers."""
    first = first_rows(replicates)
    settings, groups = near_repeats(searched(x.iloc[first])), groups[first]
    return settings is not None and np.mean(groups != groups[first_rows(settings)][settings]) > 0.25


def _by_curves(x: pd.DataFrame, prints: np.ndarray, replicates: np.ndarray) -> Grouping | None:
    distinct = first_rows(replicates)
    candidates = [place for place in _numeric(x) if not _is_code(x.iloc[:, place])]
    axis = curve_axis(prints[:, distinct], candidates, SHORTEST_CURVE)
    moving = [axis] if axis is not None else []
    if not moving:
        # Inputs that move together hide each other's series. They are the two with the most values.
        moving = sorted(sorted(candidates, key=lambda place: len(pd.unique(prints[place])))[-2:])
    groups = equal_rows(np.delete(prints, moving, axis=0))
    if axis is None and not (
        len(moving) == 2
        and groups.max() > 0
        and series_length(groups[distinct]) >= SHORTEST_CURVE
        and _in_step(x, moving, groups)
    ):
        return None
    along = str(x.columns[moving[0]])
    settings = x.iloc[first_rows(groups)].drop(columns=x.columns[moving])
    text = f"The rows form {_count(len(settings), 'curve')} along {along!r}."
    return _if_enough(Grouping(replicates, groups, _curve_labels(settings), None, along, text))


def _is_code(column: pd.Series) -> bool:
    """Whether these are a few options numbered 1, 2, 3, ... under a name that gives no unit."""
    values = column.to_numpy(float)
    if values.min() not in (0, 1) or values.max() > 9:
        return False
    numbered = bool(np.all(np.diff(np.unique(values)) == 1))
    return numbered and not any(QUANTITIES.fullmatch(word) for word in words(column.name))


def _curve_labels(settings: pd.DataFrame) -> list[str]:
    """Each curve's settings where they are few enough to read, else its number."""
    differing = [(name, column) for name, column in settings.items() if column.nunique() > 1]
    if not 0 < len(differing) <= 4:
        return [f"curve {number + 1}" for number in range(len(settings))]
    parts = [[f"{name}={_shown(value)}" for value in column] for name, column in differing]
    return [", ".join(row) for row in zip(*parts)]


def _if_enough(grouping: Grouping) -> Grouping:
    if len(grouping.labels) >= FEWEST_GROUPS:
        return grouping
    text = (
        f"{grouping.description} That is too few groups to score a new one ({FEWEST_GROUPS} are "
        "needed), so the scores hold only for new points of these."
    )
    return replace(grouping, groups=None, labels=[], column=None, description=text)


def _numeric(x: pd.DataFrame) -> list[int]:
    return [place for place, kind in enumerate(x.dtypes) if pd.api.types.is_numeric_dtype(kind)]


def _shown(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
