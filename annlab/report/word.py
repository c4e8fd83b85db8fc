"""A run's report as a Word file, from which to write the paper."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from annlab.io.atomic import writing
from annlab.io.outputs import output_file
from annlab.io.wording import listed
from annlab.model.run import Run
from annlab.report.confirmation import confirmation_table, verdicts
from annlab.report.document import Document, Math
from annlab.report.gallery import Picture
from annlab.report.labels import label
from annlab.report.network_equations import network_equations
from annlab.report.response_surface import EquationText
from annlab.report.surface_math import surface_math
from annlab.report.tables import Table
from annlab.report.write import Section, compose
from annlab.settings.errors import UserError
from annlab.settings.exchange import MOST_CONFIRMATIONS


def write_word(
    run: Run,
    path: str | Path,
    confirmation: Any = None,
    hidden: int | None = None,
    overwrite: bool = False,
) -> list[str]:
    """The report's sections with all its extra figures. Returns what could not be made.

    `confirmation` holds rows with measured targets. `hidden` is the size of the network that is
    printed in place of an average.
    """
    save = output_file(Path(path), overwrite, None)
    confirmed = [] if confirmation is None else [_confirmation(run, confirmation)]
    explain = replace(run.settings.explain, extras="all", formats="png")
    report = compose(replace(run, settings=replace(run.settings, explain=explain)), hidden=hidden)
    texts, failures = report.texts, report.gallery.failures
    equations = Section("Equations of the network")
    for network, _, notes in report.learnt.networks:
        heading = listed([*map(label, network.targets)]) * (len(report.learnt.networks) > 1)
        items: Any = failures.attempt("The network's equations", list, network_equations(network))
        equations.add(heading, notes, *items or [])

    document = Document(texts["title"])
    document.paragraph(texts["subtitle"])
    opening = [
        Section("Summary", {"": texts["opening"], "Be careful": texts["cautions"]}),
        Section("Missing from this report", {"": failures}),
        Section("Methods", {"": [texts["methods"]]}),
    ]
    command = Section("To repeat it", {"": texts["command"].splitlines()})
    for section in [*opening, *report.sections, *confirmed, equations, command]:
        _add(document, section)
    with writing(Path(path)):
        save(document.content())
    return failures


def _confirmation(run: Run, rows: Any) -> Section:
    model, section = run.model, Section("Confirmation")
    table = model.predict_table(rows)
    if len(table) > MOST_CONFIRMATIONS:
        raise UserError(
            f"input has {len(table):,} rows, and the document lists {MOST_CONFIRMATIONS}. For "
            "more, use annlab predict or annlab explain."
        )
    if not (sentences := verdicts(model, table)):
        raise UserError(
            f"input needs the confirmation runs: the inputs, and {listed(list(model.targets))} as "
            "measured. It has no row with both."
        )
    section.add("", *sentences)
    section.add("", *(confirmation_table(model, table, name) for name in model.measured(table)))
    return section


def _add(document: Document, section: Section) -> None:
    if any(section.parts.values()):
        document.paragraph(section.title, "Heading 1")
    for heading, items in section.parts.items():
        if heading and items:
            document.paragraph(heading, "Heading 2")
        for item in items:
            match item:
                case Table():
                    document.table(item)
                case Picture():
                    document.figure(item)
                case Math():
                    document.equation(item)
                case EquationText():
                    document.equation(surface_math(item.equation))
                case _:
                    document.paragraph(str(item))
