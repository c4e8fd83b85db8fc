"""What the user declared of the inputs: derived ones, and constraints."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annlab.constraints.completion import completed
from annlab.constraints.constraint import Constraint
from annlab.constraints.derived import check_defined, needs, read_derived
from annlab.constraints.domain import Domain
from annlab.constraints.moves import Moves
from annlab.constraints.setting import KEY, Declared
from annlab.data.dataset import Dataset
from annlab.io.rows import list_rows
from annlab.io.wording import listed
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError

TRIED = 300  # rows, that are moved onto the constraints to see whether they leave any room


def with_derived(untrained: Model, dataset: Dataset, settings: DatasetSettings) -> Model:
    derived = read_derived(settings.derived, untrained.encoding, untrained.targets)
    features = untrained.encoding.encode(dataset.x)
    check_defined(derived, features, untrained.encoding, dataset.row_numbers)
    return replace(untrained, expansion=replace(untrained.expansion, derived=derived))


def domain_of(
    untrained: Model, dataset: Dataset, seen: np.ndarray, settings: DatasetSettings
) -> Domain:
    """Of the rows that the model has `seen`, under `dataset.constraints`."""
    encoding, derived = untrained.encoding, untrained.expansion.derived
    declared = Declared.of(settings.constraints, encoding, derived)
    needed = Declared.of(needs(derived, encoding.encode(dataset.x)[seen], encoding), encoding)
    declared = replace(declared, relations=(*dict.fromkeys(declared.relations + needed.relations),))
    gaps = encoding.gaps(encoding.encode(dataset.coded)[seen])
    rows = completed(dataset.lent[seen], gaps, encoding, declared)
    domain = Domain.of(rows, encoding, dataset.designed, declared)
    tried = domain.anchors[:: len(domain.anchors) // TRIED + 1]
    if not domain.contains(tried).any():
        moved = Moves.of(replace(untrained, domain=domain)).obeying(domain.anchors)
        if not domain.contains(moved).any():
            worst = min(domain.firm, key=lambda each: each.holds(tried).mean())
            others = " and the other constraints" * (len(domain.firm) > 1)
            raise UserError(
                f"{KEY}: nothing near the rows obeys {worst}{others}. In the rows, "
                f"{_sides(worst, rows)}. Check the formula and its units."
            )
    return domain


def contradictions(run: Run) -> Iterator[str]:
    """A sentence for each firm constraint that rows break."""
    features = run.model.encoding.encode(run.dataset.measured)
    for each in run.model.domain.firm if run.model.domain else ():
        if (broken := ~each.holds(features)).any():
            yield (
                f"{each} does not hold in {list_rows(run.dataset.row_numbers[broken])}, where "
                f"{_sides(each, features[broken])}. The model learns from such a row, but it is "
                f"outside the domain. Check it, and {KEY}."
            )


def _sides(constraint: Constraint, rows: np.ndarray) -> str:
    texts = []
    for name, side in (("left", constraint.left), ("right", constraint.right)):
        values = constraint.side(side, rows[np.isfinite(rows[:, constraint.indices]).all(axis=1)])
        ends = " to ".join(dict.fromkeys(f"{end:.4g}" for end in (values.min(), values.max())))
        texts += [f"{side.name or f'the {name} side'} is {ends}"] * bool(side.names)
    return listed(texts)
