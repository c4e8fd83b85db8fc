"""The explanations that a report shows, each worked out once for all targets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import derivatives
from annlab.explain.held import given_values, held_values
from annlab.explain.importance import importances, ranking
from annlab.explain.interactions import interactions_in
from annlab.explain.leading import leading, leading_note
from annlab.explain.linear import regression
from annlab.explain.permutation import Swaps
from annlab.explain.profiles import profiles
from annlab.explain.shapley import shapley_values
from annlab.explain.surfaces import surfaces_in
from annlab.model.run import Run
from annlab.optim.cores import own_threads
from annlab.report.failures import Failures
from annlab.report.printed import Printed, printed_networks

PLATEAU = 0.1  # of a curve's rise, from either end


@dataclass
class Learnt:
    """`tables` holds the result of each method that was asked for and did not fail."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    held: dict[str, Any] = field(default_factory=dict)  # the other inputs of profiles and surfaces
    factors: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the inputs under each name
    notes: list[str] = field(default_factory=list)  # on inputs that cannot vary alone
    networks: list[Printed] = field(default_factory=list)
    left_out: str = ""  # says so, if only the leading inputs are explained

    @classmethod
    @own_threads()
    def of(
        cls,
        run: Run,
        failures: Failures,
        ranked: pd.DataFrame | None = None,
        hidden: int | None = None,
    ) -> "Learnt":
        model, x, settings = run.model, run.dataset.x, run.settings.explain
        rows, chosen = pd.concat([x, run.dataset.y], axis=1), settings.chosen
        at = failures.attempt("The held values", _off_the_plateau, run) or settings.at
        features = model.encoding.encode(x)
        moves = failures.attempt("The list of constraints", Moves.of, model, features)
        few = moves and failures.attempt("The leading inputs", leading, model, moves, features)
        names = few.names if few and few.rest else None
        swaps = cache(lambda: Swaps.of(model, x))
        wanted: dict[str, Callable[[], pd.DataFrame]] = {
            "surfaces": lambda: surfaces_in(swaps(), settings.surfaces, at),
            "profiles": lambda: profiles(model, x, at, inputs=names),
            "pad": lambda: derivatives(model, x, 400),
            "regression": lambda: regression(model, rows, run.dataset.grouping.groups),
            "interactions": lambda: interactions_in(swaps()),
        }
        wanted = {name: work for name, work in wanted.items() if name in chosen}
        if settings.draws("shapley"):
            wanted["shapley_values"] = lambda: shapley_values(
                model, x, evaluations=100_000, inputs=names
            )
        wanted["importance"] = lambda: importances(run) if ranked is None else ranked
        held = failures.attempt("The held values", held_values, model, x, at)
        found = {
            name: failures.attempt(f"The explanation {name}", work) for name, work in wanted.items()
        }
        return cls(
            {name: table for name, table in found.items() if table is not None},
            held or {},
            {factor.name: factor.inputs for factor in moves.factors} if moves else {},
            moves.notes() if moves else [],
            failures.attempt("The network for print", printed_networks, run, hidden) or [],
            leading_note(few) if few else "",
        )

    def about(self, target: str, method: str) -> pd.DataFrame | None:
        """One target's rows of a table, if there are any."""
        table = self.tables.get(method)
        if table is None or not (own := table["target"] == target).any():
            return None
        return table[own]

    def ranked(self, target: str) -> pd.DataFrame | None:
        """The importances by the most trustworthy method, largest first."""
        found = self.about(target, "importance")
        return None if found is None else ranking(found)

    def inputs_of(self, factor: str) -> tuple[str, ...]:
        return self.factors.get(factor, (factor,))

    def order(self, targets: tuple[str, ...], names: list[str]) -> list[str]:
        """The inputs' `names`, by the best rank that each has for any of the targets."""
        ranks = dict.fromkeys(names, len(names))
        for found in map(self.ranked, targets):
            for rank, factor in enumerate([] if found is None else found["input"]):
                for name in ranks.keys() & self.inputs_of(factor):
                    ranks[name] = min(ranks[name], rank)
        return sorted(names, key=ranks.__getitem__)


def _off_the_plateau(run: Run) -> dict[str, Any]:
    """`explain.at`, and a point half-way up the curves if their median lies on a plateau.

    At a temperature at which nothing has decomposed yet, every other profile would be flat.
    """
    model, x, along = run.model, run.dataset.x, run.dataset.grouping.along
    at = run.settings.explain.at
    if along is None or along in given_values(model.encoding, at):
        return at
    held = held_values(model, x, at)
    grid = np.append(np.quantile(x[along], np.linspace(0, 1, 101), method="nearest"), held[along])
    curve = model.evaluate(model.encoding.encode(pd.DataFrame(held | {along: grid})))
    gaps = np.abs((curve - curve.min(axis=0)) / np.ptp(curve, axis=0).clip(1e-300) - 0.5).mean(1)
    return at if gaps[-1] < 0.5 - PLATEAU else at | {along: float(grid[gaps.argmin()])}
