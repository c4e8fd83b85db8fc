"""Files of earlier formats hold their equalities as arrays, which become constraints."""

from dataclasses import replace
from typing import Any

import numpy as np

from annlab.constraints.constraint import Constraint
from annlab.constraints.expression import parse_relations
from annlab.constraints.proposal import Proposal
from annlab.constraints.setting import weighted_sum

ROUGHLY, MOST = 0.1, 0.9  # a departure, and the share of rows within it if a formula is true


def stored_constraints(model: dict[str, Any], arrays: dict[str, np.ndarray]) -> list[Constraint]:
    """From a model's outline. Each has the tolerance that it had."""
    inputs, domain = model["encoding"]["inputs"], model["domain"]
    names = [column["name"] for column in inputs for _ in column["levels"] or [""]]
    rows = arrays[domain["anchors"]]

    def constraint(text: str, **stored: Any) -> Constraint:
        (relation,) = parse_relations(text, names, "A stored constraint")
        return replace(Constraint.of(relation, names, rows), usual=True, **stored)

    found = [
        constraint(
            f"{weighted_sum(zip(arrays[old['coefficients']], names), 12)} = {old['constant']:.12g}",
            limits=(-old["tolerance"], old["tolerance"]),
        )
        for old in domain["relations"]
    ]
    for old in domain.get("formulas", []):
        parts = arrays[old["sums"]], arrays[old["powers"]], old["base"], old["factor"]
        kept = {"subject": old["subject"], "typical": old["typical"], "limits": (*old["limits"],)}
        formula = constraint(Proposal(old["subject"], *parts).written(names, 12), **kept)
        if (np.abs(formula.departure(rows)) <= ROUGHLY).mean() >= MOST:
            found.append(formula)
    return found
