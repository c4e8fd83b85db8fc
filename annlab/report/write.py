"""A run becomes report.html, figures/ and importance.csv."""

import gc
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from annlab.exchange.profiler import profiler_html, with_presets
from annlab.explain.response_surface import surface_comparison
from annlab.io.wording import counted, listed
from annlab.io.write import table_bytes
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.model.surfaces import surfaces_of
from annlab.report import optimum, response_surface, tables
from annlab.report.failures import Failures
from annlab.report.figures import agreement, data, effects, residuals, training
from annlab.report.figures.importance import importance
from annlab.report.figures.network import network
from annlab.report.figures.shapley import shapley_dependence, shapley_swarm
from annlab.report.figures.surface_3d import surface_3d
from annlab.report.folder import IMPORTANCE, INDEX, PAGE, replace_report
from annlab.report.gallery import Gallery, target_titles
from annlab.report.labels import label, plain, unit
from annlab.report.learnt import Learnt
from annlab.report.methods import methods
from annlab.report.opening import cautions, opening
from annlab.report.private import without_folders
from annlab.report.saving import file_names
from annlab.report.style import has_letters, styled
from annlab.report.subject import Subject
from annlab.report.templates import template
from annlab.settings.errors import UserError

MOST_BYTES = 9_000_000  # of the page, so that it can be sent by e-mail
MAIN = ("regression", "performance", "error_histogram", "curves", "importance", "profiles")
SHAPLEY = (shapley_swarm, shapley_dependence)
# The figures that need no explanations, with the section of each.
OF_SCORES = {
    agreement.regression: "Accuracy",
    agreement.by_row: "Accuracy",
    agreement.curves: "Accuracy",
    training.performance: "Training",
    training.training_state: "Training",
    residuals.error_histogram: "Errors",
    residuals.residuals: "Errors",
    residuals.williams: "Errors",
}


@dataclass
class Section:
    title: str
    parts: dict[str, list[Any]] = field(default_factory=dict)  # text, tables, pictures by heading
    anchor: str = ""  # on the page, if not its number

    def add(self, heading: str, *items: Any) -> None:
        self.parts.setdefault(heading, []).extend(item for item in items if item)


class Report(NamedTuple):
    """What a report says, in any format."""

    learnt: Learnt
    gallery: Gallery
    sections: list[Section]
    texts: dict[str, Any]  # the title, the opening, the cautions, the methods and the command


def compose(run: Run, ranked: pd.DataFrame | None = None, hidden: int | None = None) -> Report:
    settings, failures = run.settings.explain, Failures()
    settings.check()
    learnt = Learnt.of(run, failures, ranked, hidden)
    gallery = Gallery(settings.suffixes, run.dataset.simulated, failures, target_titles(run.model))
    gc.freeze()  # or collecting the figures' garbage would search all of torch's objects, often
    try:
        with styled():
            sections = sections_of(run, learnt, gallery)
            if parts := optimum.answer_parts(run.model, run.answers, gallery):
                sections.append(Section(optimum.TITLE, parts, optimum.ANCHOR))
    finally:
        gc.unfreeze()
    return Report(learnt, gallery, sections, _texts(run, learnt, failures))


def write_report(
    run: Run,
    folder: Path,
    ranked: pd.DataFrame | None = None,
    overwrite: bool = False,
    beside: dict[str, bytes] | None = None,
) -> dict[str, Path]:
    """Write them as `run.settings.explain` says, and return the main figures' PNGs by name.

    A part that fails is named on the page and in the log, and the rest is written. `ranked` is
    `importances(run)`, for a caller that has it already. The files `beside` the report are
    written with it, or not at all.
    """
    folder, report = Path(folder), compose(run, ranked)
    learnt, gallery = report.learnt, report.gallery
    contents = dict(beside or {})
    if "importance" in learnt.tables:
        contents[IMPORTANCE] = table_bytes(learnt.tables["importance"], folder / IMPORTANCE)
    contents |= gallery.contents | {INDEX: gallery.index()}
    contents[PAGE] = page_of(run, report).encode()
    replace_report(folder, contents, overwrite)
    names = [picture.name for picture in gallery.pictures]
    return {name: folder / f"figures/{name}.png" for name in names if name.split("-")[0] in MAIN}


def sections_of(run: Run, learnt: Learnt, gallery: Gallery) -> list[Section]:
    titles = ("Data", "Model", "Accuracy", "Training", "Errors", "Importance", "Effects")
    table, model, accuracy, _, _, matters, effect = sections = [*map(Section, titles)]
    targets, inputs, attempt = run.model.targets, run.model.encoding.names, gallery.failures.attempt
    table.add(
        "",
        " ".join([*run.dataset.notes, run.dataset.grouping.description]).strip(),
        attempt("The data summary", tables.data_summary, run),
        gallery.add("histograms", data.histograms, run, learnt.order(targets, inputs)),
    )
    model.add("", f"The model is {run.model.describe()}.")
    for each in learnt.networks:
        end = f"-{file_names(targets)[each.network.targets[0]]}" * (len(learnt.networks) > 1)
        model.add("", each.notes, gallery.add(f"network{end}", network, each))
    effect.add("", attempt("The held values", tables.held, run, learnt))
    for target, safe in file_names(targets).items():
        subject = Subject(run, target)
        heading, end = ("", "") if len(targets) == 1 else (label(target), f"-{safe}")
        order = learnt.order((target,), inputs)
        table.add(heading, gallery.add(f"inputs{end}", data.against_inputs, subject, order))
        accuracy.add(heading, attempt(f"The scores of {target}", tables.scores, subject))
        for draw, title in OF_SCORES.items():
            picture = gallery.add(draw.__name__ + end, draw, subject)
            sections[titles.index(title)].add(heading, picture)
        matters.add(
            heading,
            gallery.add(f"importance{end}", importance, subject, learnt),
            *(gallery.add(show.__name__ + end, show, subject, learnt) for show in SHAPLEY),
            attempt(f"The slopes of {target}", tables.linear, subject, learnt),
            attempt(f"The interactions for {target}", tables.interactions, subject, learnt),
        )
        for show in (effects.profiles, effects.derivatives):
            effect.add(heading, gallery.add(show.__name__ + end, show, subject, learnt))
        surfaces = learnt.about(target, "surfaces")
        for count, rows in () if surfaces is None else surfaces.groupby("surface"):
            effect.add(
                heading,
                gallery.add(f"surface_{count}{end}", effects.surface, subject, learnt, rows),
                run.settings.explain.draws("surfaces_3d")
                and gallery.add(f"surface_3d_{count}{end}", surface_3d, subject, rows),
            )
    sections.insert(sections.index(accuracy) + 1, _response_surface(run, gallery))
    return [section for section in sections if any(section.parts.values())]


def _response_surface(run: Run, gallery: Gallery) -> Section:
    section, attempt = Section("Response surface"), gallery.failures.attempt
    if not (surfaces := attempt("The response surface", surfaces_of, run)):
        return section
    held_out = attempt("The comparison with networks", surface_comparison, run)
    for target, safe in file_names(run.model.targets).items():
        heading, end = ("", "") if len(surfaces) == 1 else (label(target), f"-{safe}")
        arguments = Subject(run, target), surfaces[target], held_out, gallery, end
        items = attempt(f"The response surface of {target}", response_surface.items, *arguments)
        section.add(heading, *items or [])
    return section


def _texts(run: Run, learnt: Learnt, failures: Failures) -> dict[str, Any]:
    dataset = run.dataset
    subjects = [Subject(run, target) for target in run.model.targets]
    facts = ["Simulated data" * dataset.simulated, dataset.source, counted(len(dataset.x), "row")]
    facts += [counted(dataset.x.shape[1], "input")]
    summary = [failures.attempt("The summary", opening, subject, learnt) for subject in subjects]
    levels = [level for column in run.model.encoding.inputs for level in column.levels]
    if not has_letters("".join([*dataset.x, *dataset.y, *levels, *dataset.grouping.labels])):
        failures.append(
            "Some letters in the figures are empty boxes, because no installed font has them. "
            "Rename those columns or levels, or install Noto Sans CJK and delete "
            "matplotlib's cache."
        )
    return {
        "title": f"A model of {listed([plain(target) for target in run.model.targets], 3)}",
        "subtitle": " · ".join(filter(None, facts)),
        "opening": list(filter(None, summary)),
        "cautions": failures.attempt("The cautions", cautions, run, learnt) or run.findings,
        "methods": failures.attempt("The methods paragraph", methods, run) or "",
        "command": without_folders(run.command, run.settings.dataset),
    }


def _labels(model: Model) -> dict[str, str]:
    """Of the inputs and the targets, with any unit that stood in their cells."""
    units = {column.name: column.unit for column in model.encoding.inputs} | model.target_units
    return {
        name: f"{label(name)} ({units[name]})"
        if units.get(name) and not unit(name)
        else label(name)
        for name in (*model.encoding.names, *model.targets)
    }


def page_of(run: Run, report: Report) -> str:
    learnt, gallery, failures = report.learnt, report.gallery, report.gallery.failures
    profiler = None
    if run.model.domain is not None:
        with suppress(UserError):  # a user's module has no formula for the page to compute
            given = run.model, learnt.held, _labels(run.model)
            profiler = failures.attempt("The live profiler", profiler_html, *given)
    if profiler and len(profiler) > MOST_BYTES // 2:
        profiler = None
        failures.append("The live profiler is left out: this model would make the page too large.")
    content = report.texts | {"failures": failures, "sections": report.sections}
    content |= {"profiler": with_presets(profiler or "", optimum.presets(run.model, run.answers))}
    page = template("page.html")
    room = MOST_BYTES - len(page.render(content, images={}, numbers={}).encode())
    return page.render(content, **gallery.embedded(room))
