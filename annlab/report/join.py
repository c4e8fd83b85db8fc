"""An answer of `optimize` joins a report that is already written, which is not drawn again."""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from annlab.exchange.profiler import with_presets
from annlab.io.atomic import writing
from annlab.io.outputs import is_ours, replace_files
from annlab.model.file import load
from annlab.report.failures import Failures
from annlab.report.folder import INDEX, PAGE
from annlab.report.gallery import Gallery
from annlab.report.optimum import ANCHOR, FIGURES, TITLE, answer_parts, presets, with_answer
from annlab.report.style import styled
from annlab.report.templates import template
from annlab.report.write import MOST_BYTES, Section
from annlab.settings.errors import UserError
from annlab.settings.explain import FORMATS, ExplainSettings
from annlab.settings.runs import ANSWERS, folder_of
from annlab.settings.shell import typed


def add_to_report(
    run: str | Path, table: pd.DataFrame, overwrite: bool = False, module: type | str | None = None
) -> list[str]:
    """Draw what `optimize` returned for the run in this folder, and keep it for later reports.

    Returns lines that say what was written. A page that the user has changed is left as it is.
    """
    model, folder = load(run, module), folder_of(str(run))
    kept = folder / ANSWERS
    try:
        with writing(kept):
            answers = with_answer(kept.read_text("utf-8") if kept.is_file() else "", model, table)
    except (TypeError, ValueError) as error:
        raise UserError(f"Cannot add to {kept}: {error} If it is damaged, delete it.") from error
    used = [kind for kind in FORMATS if any(folder.glob(f"figures/*.{kind}"))]
    gallery = Gallery(ExplainSettings(formats=used or "png").suffixes, model.simulated, Failures())
    with styled():
        section = Section(TITLE, answer_parts(model, answers, gallery), ANCHOR)
    contents = {ANSWERS: answers.encode()} | gallery.contents
    drawn = [str(folder / f"figures/{picture.name}.png") for picture in gallery.pictures]
    lines = [*gallery.failures, *[f"Figures: {', '.join(drawn)}"] * bool(drawn)]
    if is_ours(folder, PAGE) and is_ours(folder, INDEX):
        page = _joined((folder / PAGE).read_text("utf-8"), section, gallery)
        contents[PAGE] = with_presets(page, presets(model, answers)).encode()
        contents[INDEX] = _indexed((folder / INDEX).read_text("utf-8-sig"), gallery)
        lines.append(f"Report: {folder / PAGE}")
    elif (folder / PAGE).exists():
        again = f"annlab explain {typed(f'run={folder.as_posix()}')}"
        lines.append(
            f"The report may have been edited, so it is left as it is. To renew it: {again}"
        )
    replace_files(folder, contents, overwrite)
    for name in (f"figures/{name}.{kind}" for name in FIGURES for kind in [*FORMATS, "csv"]):
        if name not in contents and is_ours(folder, name):  # it showed an earlier answer
            with suppress(OSError):
                (folder / name).unlink()
    return lines


def _joined(page: str, section: Section, gallery: Gallery) -> str:
    """Users' text is escaped in the page, so these tags can only be the template's own."""
    page = re.sub(f'(?s)<h2 id="{ANCHOR}">.*?(?=<h2 )', "", page, count=1)
    page = re.sub(f'<a href="#{ANCHOR}">.*\n', "", page, count=1)
    files = gallery.embedded(MOST_BYTES - len(page.encode()))
    parts = template("page.html").make_module(files)
    for tag, macro in (('<a href="#', "link"), ('<h2 id="', "body")):
        after = re.search(f'{tag}(profiler|methods)"', page)
        assert after
        page = page[: after.start()] + str(vars(parts)[macro](section)) + page[after.start() :]
    return page


def _indexed(index: str, gallery: Gallery) -> bytes:
    rows = [row for row in csv.reader(io.StringIO(index)) if row[0] not in FIGURES][1:]
    return gallery.index(before=rows)
