"""Any one figure of a run's report, drawn without the others."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure

from annlab.io.columns import match_column
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.report.failures import Failures
from annlab.report.figures.plot import Plot
from annlab.report.gallery import PIXELS, Gallery, target_titles
from annlab.report.learnt import Learnt
from annlab.report.optimum import FIGURES
from annlab.report.saving import figure_files, file_names
from annlab.report.style import add_title, styled
from annlab.report.subject import Subject
from annlab.report.write import OF_SCORES, sections_of
from annlab.settings.errors import UserError, unknown

Draw = Callable[[], Plot | None]
EXTRAS = {"shapley": "shapley", "surface_3d": "surfaces_3d", "network": "network"}  # by first words


@dataclass
class _Index(Gallery):
    """Notes how each figure is drawn, and draws none."""

    draws: dict[str, Draw] = field(default_factory=dict)

    def add(self, name: str, draw: Callable[..., Plot | None], *arguments: Any) -> None:
        self.draws[name] = partial(draw, *arguments)


@dataclass
class Catalogue:
    run: Run
    _draws: dict[str, dict[str, Draw]] = field(default_factory=dict)  # by the extra that they need

    def figure(self, name: str, target: str | None = None) -> Figure:
        """`name` may end in a target's, as the report's files do. `surface` is `surface_1`."""
        model, ends = self.run.model, file_names(self.run.model.targets)
        stem, _, end = str(name).partition("-")
        if end and end not in ends.values():
            raise unknown("figure", name, [f"{stem}-{each}" for each in ends.values()])
        named = next((each for each in ends if ends[each] == end), model.targets[0])
        target = named if target is None else match_column(target, model.targets)
        draws: dict[str, Draw] = {
            draw.__name__: partial(draw, Subject(self.run, target)) for draw in OF_SCORES
        }
        if stem in FIGURES and not self.run.answers:
            raise UserError(f"To draw {stem!r}, add optimum=, with what design.optimize returned.")
        if stem not in draws:  # then it needs the explanations, which take time
            draws = self._all(next((EXTRAS[key] for key in EXTRAS if stem.startswith(key)), ""))
        names = [stem + count + own for count in ("", "_1") for own in (f"-{ends[target]}", "")]
        if not (found := next(filter(draws.__contains__, names), None)):
            stems = dict.fromkeys([*(key.partition("-")[0] for key in draws), "surface_3d"])
            raise unknown("figure", name, stems)
        own = found != stem or stem in (draw.__name__ for draw in OF_SCORES)
        return finished(draws[found], model, target_titles(model).get(ends[target], "") * own, name)

    def _all(self, extra: str) -> dict[str, Draw]:
        if extra not in self._draws:
            run, index = self.run, _Index([], False, Failures())
            explain = replace(run.settings.explain, extras=extra or "none")
            run = replace(run, settings=replace(run.settings, explain=explain))
            sections_of(run, Learnt.of(run, index.failures), index)
            self._draws[extra] = index.draws
        return self._draws[extra]


def finished(draw: Draw, model: Model, title: str = "", name: str = "") -> Figure:
    """The figure as the report has it. A notebook shows it whether or not pyplot is in use."""
    with styled():
        if (plot := draw()) is None:
            raise UserError(
                f"This run has nothing to draw as {name!r}. docs/report.md says what each figure "
                "needs, such as a network, groups that are curves, or a method in explain.methods."
            )
        add_title(plot.figure, title)
        figure_files(plot.figure, plot.numbers[:0], (), model.simulated)
    vars(plot.figure)["_repr_mimebundle_"] = partial(_displayed, plot.figure)
    return plot.figure


def _displayed(figure: Figure, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=2 * PIXELS)
    size = {"width": round(PIXELS * figure.get_figwidth())}
    return {"image/png": buffer.getvalue()}, {"image/png": size}
