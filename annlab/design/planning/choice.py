"""From the factors and the settings to the runs, with the reason for what was chosen."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, product

import numpy as np

from annlab.design.planning.classical import LAYOUTS, Layout, fold_over
from annlab.design.planning.criterion import Criterion
from annlab.design.planning.existing import Earlier
from annlab.design.planning.optimal import optimal_runs
from annlab.design.planning.region import Region
from annlab.design.planning.spread import covering, latin_hypercube
from annlab.design.planning.terms import Terms
from annlab.io.wording import counted, listed
from annlab.settings.errors import UserError
from annlab.settings.plan import MODELS, MOST_RUNS, PlanSettings

MOST_FOR_SURFACE = 6  # factors; more are screened first
MOST_TERMS, MOST_SEARCHED = 150, 500  # of an optimal design: its coefficients and its runs
SPARE = 5  # runs beyond the coefficients, to test the fit
PLENTY = 6  # runs for each of the quadratic's coefficients


@dataclass(frozen=True)
class Design:
    name: str
    points: np.ndarray  # (runs, factors) in standard order
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Planner:
    region: Region
    settings: PlanSettings
    earlier: Earlier
    random: np.random.Generator

    def design(self) -> Design:
        kind = self.settings.kind
        if kind == "auto":
            kind, reason = self._automatic()
            inside = replace(self, settings=replace(self.settings, kind=kind, axial="face"))
            design = inside._optimal(reserve=True) if kind == "optimal" else inside.design()
            return replace(design, notes=[f"Chose kind={kind}, since {reason}.", *design.notes])
        if kind == "optimal":
            return self._optimal()
        if kind == "space_filling":
            return self._space_filling()
        if found := self._fitting(kind):
            return self._classical(*found)
        if kind in ("mixture", "screening"):  # these name a purpose, which any design may serve
            return self._optimal(reserve=kind == "mixture")
        raise self._no_such_size(kind)

    def _automatic(self) -> tuple[str, str]:
        """The kind and the reason. It never goes beyond the factors' ranges."""
        region, runs = self.region, self.settings.runs
        count, needed = len(region.free), len(Terms(region, "quadratic"))
        if len(self.earlier.points):
            return "optimal", "it adds the runs that tell most beside those already made"
        if self.settings.model or self.settings.criterion:
            return "optimal", "a model or a criterion was given"
        if runs and runs >= max(PLENTY * needed, 30) and len(region.continuous) > 1:
            return "space_filling", (
                f"{runs} runs are far more than a quadratic's {needed} coefficients need, and "
                "can show a response of any shape"
            )
        if region.equations and self._fitting("mixture"):
            return "mixture", "the factors add up to a fixed total"
        if region.relations:
            return "optimal", "no classical design fits these constraints and runs"
        if runs < needed if runs else count > MOST_FOR_SURFACE:
            reason = f"a quadratic in {counted(count, 'factor')} has {needed} coefficients"
            reason += f", too many for {runs} runs" if runs else ", so find the few that matter"
            rich = runs and runs >= len(Terms(region, "interactions"))
            kind = "factorial" if rich else "screening"
            return kind if self._fitting(kind) else "optimal", reason
        if not region.numeric and self._fitting("factorial"):
            return "factorial", "all the factors are categories"
        if len(region.continuous) < count:
            return "optimal", "it fits categories and listed levels in the fewest runs"
        inside = replace(self, settings=replace(self.settings, axial="face"))
        kinds = ["box_behnken"] * (count in (3, 4)) + ["central_composite"] * (1 < count < 9)
        for kind in kinds + ["box_behnken"] * (4 < count < 8):
            if (found := inside._fitting(kind)) and (
                1 < found[2] < 7 or self.settings.centre is not None
            ):
                return kind, (
                    f"it fits a quadratic surface in {count} numeric factors, measures the pure "
                    "error and stays inside the ranges"
                )
        return "optimal", f"no classical design has {f'{runs} runs' if runs else 'one factor'}"

    def _fitting(self, kind: str) -> tuple[Layout, int, int] | None:
        """The layout that has the runs asked for, its copies, and its runs at the centre."""
        runs, centre = self.settings.runs, self.settings.centre
        layouts = self._layouts(kind)
        if not runs:
            return next(((x, 1, x.centre if centre is None else centre) for x in layouts), None)
        found = []
        for layout in layouts:
            repeatable = layout is layouts[0] and kind not in ("screening", "mixture")
            for copies in range(1, runs // layout.size + 1 if repeatable else 2):
                left = runs - copies * layout.size
                most = max(8, layout.size // 3) * bool(self.region.numeric)
                if left == centre or (centre is None and layout.fewest_centre <= left <= most):
                    found.append((layout, copies, left))
        return min(found, key=lambda each: (each[2], each[1]), default=None)

    def _layouts(self, kind: str) -> list[Layout]:
        """Given earlier runs, only the part of each that is still to be made."""
        asked = self.settings.criterion or self.settings.model
        if kind == "mixture" and asked:
            return []
        layouts = [x for x in LAYOUTS[kind](self.region, self.settings) if x.size <= MOST_RUNS]
        if len(self.earlier.points):
            folded = list(fold_over(self.region, self.earlier.points))
            layouts = folded * (kind == "screening") + layouts + folded * (kind == "factorial")
            layouts = [x for x in map(self._unmade, layouts) if x.size]
        return layouts

    def _unmade(self, layout: Layout) -> Layout:
        name, points = layout.build()
        made = Counter(map(tuple, self.region.places(self.earlier.points)))
        keys = list(map(tuple, self.region.places(points)))
        new = points[[keys[: run + 1].count(key) > made[key] for run, key in enumerate(keys)]]
        name += ", less the runs already made" * (len(new) < len(points))
        return replace(layout, size=len(new), build=lambda: (name, new))

    def _classical(self, layout: Layout, copies: int, centre: int) -> Design:
        name, points = layout.build()
        points = np.vstack([*[points] * copies, self._centre_runs(centre)])
        if broken := self.region.broken(points):
            raise UserError(
                f"kind={self.settings.kind} has runs that break the constraint {broken[0]}. Use "
                "kind=optimal or kind=space_filling, which keep to any constraints."
            )
        name += f", {copies} times over" * (copies > 1)
        return Design(name, points, [layout.note] * bool(layout.note))

    def _no_such_size(self, kind: str) -> UserError:
        sizes = [f"{size:,}" for size in sorted({layout.size for layout in self._layouts(kind)})]
        if not sizes:
            found = f"kind={kind} would have more than {MOST_RUNS:,} runs"
            if len(self.earlier.points):
                found += ", or none that the table lacks"
            return UserError(f"{found}. Use kind=optimal with runs=N.")
        asked = "" if self.settings.centre is None else f" centre={self.settings.centre}"
        centre = " and those at the centre" * bool(self.region.numeric)
        return UserError(
            f"With these factors kind={kind} has {listed(sizes).replace(' and ', ' or ')} runs"
            f"{centre}, which does not fit runs={self.settings.runs}"
            f"{asked}. "
            "Leave out runs, or use kind=optimal, which takes any number."
        )

    def _centre_runs(self, count: int) -> np.ndarray:
        """The categories take turns, each combination twice before the next if there are many."""
        region = self.region
        if count and not region.numeric:
            raise UserError("Categories have no centre. Leave out centre, or raise runs to repeat.")
        levels = [f.levels if f.labels else [at] for f, at in zip(region.factors, region.centre)]
        turns = list(islice(product(*levels), max(count // 2, 2)))
        return np.reshape(list(islice(cycle(turns), count)), (count, len(levels)))

    def _space_filling(self) -> Design:
        region, centre = self.region, self._centre_runs(self.settings.centre or 0)
        count = (self.settings.runs or 10 * len(region.free) + len(centre)) - len(centre)
        if region.relations or len(self.earlier.points) or not region.continuous or count < 2:
            fixed = np.vstack([self.earlier.points, centre])
            name, points = "Space-filling design", covering(region, count, fixed, self.random)
        else:
            name, points = "Latin hypercube", latin_hypercube(region, count, self.random)
        return Design(name, np.vstack([_sorted(points), centre]))

    def _optimal(self, reserve: bool = False) -> Design:
        """With `reserve`, runs that the model can spare go to the centre, for the pure error."""
        settings, runs = self.settings, self.settings.runs
        terms, needed = self._model()
        centre = settings.centre
        if centre is None:
            spare = runs - needed if runs else SPARE + 3
            wanted = reserve and self.region.numeric and not len(self.earlier.points)
            centre = min(3, spare // 2) if wanted and spare >= 4 else 0
        count = runs - centre if runs else needed + SPARE
        if count > MOST_SEARCHED:
            raise UserError(
                f"An optimal design may have {MOST_SEARCHED} runs, not {count:,}. Plan fewer and "
                "repeat them, or use kind=space_filling."
            )
        letter, middle = (settings.criterion or "D").upper(), self._centre_runs(centre)
        criterion = Criterion(terms, letter, np.vstack([self.earlier.rows(terms), terms(middle)]))
        points = optimal_runs(criterion, count, self.random, self._starts(count))
        name = f"{letter}-optimal design for {terms.description}"
        return Design(name, np.vstack([_sorted(points), middle]))

    def _model(self) -> tuple[Terms, int]:
        """The richest that the runs can estimate, and the fewest runs that it still needs."""
        settings = self.settings
        models = ["linear"] if settings.kind == "screening" else MODELS[::-1]
        for model in [settings.model] if settings.model else models:
            terms = Terms(self.region, model)
            if len(terms) > MOST_TERMS:
                problem = f"has {len(terms)} coefficients, and the limit is {MOST_TERMS}"
                continue
            size = terms.orthonormal().shape[1]
            needed = size - _rank(self.earlier.rows(terms))
            centre = terms(self._centre_runs(settings.centre or 0))
            least = len(centre) + size - _rank(np.vstack([self.earlier.rows(terms), centre]))
            if least <= (settings.runs or least):
                return terms, needed
            problem = f"needs runs={least} or more, but runs={settings.runs}"
        remedy = "Use fewer factors" if model == "linear" else "Choose a simpler model"
        raise UserError(f"A design for {terms.description} {problem}. {remedy}, or change runs.")

    def _starts(self, count: int) -> list[np.ndarray]:
        """Classical designs of this size. Some are optimal, and too regular for a search to hit."""
        found = []
        for kind in ("screening", "factorial"):
            for layout in LAYOUTS[kind](self.region, self.settings):
                if layout.size <= count < layout.size + 4 or count % layout.size == 0:
                    with suppress(UserError):
                        found.append(np.resize(layout.build()[1], (count, len(self.region.low))))
        return [] if self.region.relations else found


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix)) if matrix.size else 0


def _sorted(points: np.ndarray) -> np.ndarray:
    return points[np.lexsort(points.T[::-1])]
