"""The points that were found, as the user gets them."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import torch

from annlab.design.chance import chance
from annlab.design.limits import levels_text
from annlab.design.question import Question
from annlab.model.outlier import Outlier
from annlab.settings.shell import typed


def answer(question: Question, points: np.ndarray) -> pd.DataFrame:
    """What `predict` gives for the points, and how they meet the goals and the limits.

    attrs["notes"] has sentences for the user, and attrs["settings"] what was asked.
    """
    model = question.model
    idle = model.encoding.absent(points) & (points == model.encoding.typical)
    recipes = model.encoding.decode(np.where(idle, np.nan, points))
    table = model.predict_table(recipes, question.settings.level)
    added, notes = _results(question, points)
    place = list(table).index("in_domain")
    for name, column in reversed(added.items()):
        table.insert(place, f"{name} (annlab)" if name in table else name, column)
    notes += _notes(question, points, table) + _outlier_notes(question, points)
    table.attrs = {"notes": notes, "settings": asdict(question.settings)}
    return table


def _results(question: Question, points: np.ndarray) -> tuple[dict[str, np.ndarray], list[str]]:
    """The further columns, and what must be said about them."""
    quantities, features, notes = question.quantities, torch.tensor(points), []
    band, added = question.band(features), dict[str, np.ndarray]()
    for name in quantities.formulas:
        ends = (end.numpy() for end in quantities.ends(name, features, band))
        interval = [f"{name}_lower", f"{name}_upper"] if quantities.targets_in(name) else []
        added |= zip([name, *interval], ends)
    if question.trades:
        added["desirability"] = question.worth(question.values_at(points)).clamp_min(0).numpy()
        desires = " ".join(goal.desired for goal in question.goals)
        notes.append(f"Desirability runs from 0 at the worst value to 1 at the best: {desires}")
    if (chances := chance(question, points)) is not None:
        added["chance"] = chances
    missed = np.array([each.numpy() > 1e-9 for each in question.shortfalls(features)])
    if missed.any():
        added["limits_met"] = np.where(missed.any(axis=0), "by the prediction only", "yes")
        limits = " ".join(str(d) for d, own in zip(question.demands, missed) if own.any())
        notes.append(
            f"Nothing meets {limits} with its whole {100 * question.settings.level:g}% interval. "
            "These are the best that come nearest to it, so read their chance. cautious=false "
            "pursues the goal up to the limit itself."
        )
    return added, notes


def _notes(question: Question, points: np.ndarray, table: pd.DataFrame) -> list[str]:
    model, constraints = question.model, question.space.constraints
    notes = ["The model was trained on simulated data."] if model.simulated else []
    notes += [f"Kept: {text}." for text in constraints.texts]
    if bound := {name for each in constraints.inequalities if each.usual for name in each.inputs}:
        names = ", ".join(name for name in model.encoding.names if name in bound)
        notes.append(f"Constrained as in the usual rows: {names}; extrapolate=true frees them.")
    notes += [
        f"{c.name} keeps to {levels_text(c.options)}; {typed(f'continuous={c.name}')} frees it."
        for c in question.levelled
    ]
    if any(table[f"{name}_lower"].isna().any() for name in model.targets):
        margin = ", so limits hold for the prediction, with no margin" if question.demands else ""
        notes.append(f"This model has no intervals{margin}.")
    for excess in question.guesswork(torch.tensor(points)):
        if excess.max() > 1e-9:
            notes.append("Within these limits, intervals are far wider than at the model's rows.")
        elif excess.max() > -0.01:
            notes.append(
                "Points with still wider intervals were left out; cautious=false allows them."
            )
    if model.domain and (outside := (~table["in_domain"]).sum()):
        notes.append(
            f"{outside} of {len(table)} lie outside the model's domain, where its predictions "
            "are guesses; extrapolate=false stays inside."
        )
    return notes


def _outlier_notes(question: Question, points: np.ndarray) -> list[str]:
    """On those that the points are near, that a limit keeps them from, or that would beat them."""
    model, notes = question.model, []
    avoided = {
        str(each): demand for demand in question.demands for each in question.breaking(demand)
    }
    for outlier in model.outliers:
        row = model.encoding.decode(outlier.features[None]).iloc[0]
        inputs = ", ".join(f"{n}={v if isinstance(v, str) else f'{v:g}'}" for n, v in row.items())
        named = f"{outlier} ({inputs})"
        if near := outlier.near(points).sum():
            notes.append(f"{near} of {len(points)} lie near {named}.")
        elif str(outlier) in avoided:
            notes.append(f"For {avoided[str(outlier)]}, all keep away from {named}.")
        if str(outlier) not in avoided and _beats(question, outlier, points[:1]):
            notes.append(f"Better than these, if it is true, is {named}. Repeat that experiment.")
    return notes


def _beats(question: Question, outlier: Outlier, best: np.ndarray) -> bool:
    """Whether its row, if the limits on the inputs allow it, meets the goal better than `best`."""
    model, row = question.model, outlier.features[None]
    if not (question.goals and question.space.allows(row)[0]) or question.settings.pareto:
        return False
    both = np.vstack([row, best])
    values = model.evaluate(both)
    values[0, model.targets.index(outlier.target)] = outlier.measured
    worth = question.worth(question.quantities.values(torch.tensor(both), torch.tensor(values)))
    return bool(worth[0] > worth[1])
