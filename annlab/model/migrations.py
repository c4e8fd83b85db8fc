"""The outline of a file in an earlier format becomes today's."""

from dataclasses import replace
from typing import Any

import numpy as np

from annlab.constraints.constraint import Constraint
from annlab.constraints.expression import parse_relations
from annlab.constraints.proposal import Proposal
from annlab.constraints.setting import weighted_sum
from annlab.model.calibration import concealed

ROUGHLY, MOST = 0.1, 0.9  # a departure, and the share of rows within it if a formula is true


def from_format_1(outline: dict[str, Any]) -> None:
    """It has only networks, holds the experiments' labels in clear, and calls outliers typos."""
    for model in [outline, *(fold["model"] for fold in outline.get("folds", []))]:
        for ensemble in model.get("ensembles", []):
            shape = ensemble.pop("architecture")
            inputs, *hidden, outputs = shape["sizes"]
            options = {"hidden": hidden, "activations": shape["activations"]}
            sizes = {"inputs": inputs, "outputs": outputs}
            ensemble["family"] = {"name": "mlp", "options": sizes | options, "state": {}}
    if experiments := (outline.get("calibration") or {}).get("experiments"):
        experiments |= concealed(experiments.pop("labels"), 0)
    if metrics := outline.get("metrics"):
        metrics["outliers"] = metrics.pop("typos", {})
        if outline["settings"]["optimizer"]["name"] != "bayes":  # then it chose these too
            outline["settings"]["model"] |= {"replicates": "separate", "outliers": "keep"}


def stored_constraints(model: dict[str, Any], arrays: dict[str, np.ndarray]) -> list[Constraint]:
    """From a model whose equalities are arrays. Each has the tolerance that it had."""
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
