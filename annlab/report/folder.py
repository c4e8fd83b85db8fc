"""A new report takes the place of an earlier one: whole or not at all, and losing no edit."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from annlab.io.atomic import writing
from annlab.io.outputs import check_replaceable, is_ours, recorded, replace_files
from annlab.settings.explain import FORMATS, ExplainSettings

PAGE, IMPORTANCE, INDEX = "report.html", "importance.csv", "figures/captions.csv"
EARLIER = "earlier_report"


def check_report(
    folder: Path, beside: Iterable[str], settings: ExplainSettings, overwrite: bool
) -> None:
    """Refuse before the work, as far as the earlier report tells which files it will take."""
    if not _unrecorded(folder):
        check_replaceable(folder, [*beside, *_earlier(folder, settings.suffixes)], overwrite)


def replace_report(folder: Path, contents: dict[str, bytes], overwrite: bool) -> None:
    """The earlier report's other files go too, if they are untouched."""
    earlier = _earlier(folder, [*FORMATS, "csv"])
    stale = [name for name in earlier if name not in contents and is_ours(folder, name)]
    copies = {}
    if _unrecorded(folder) and not overwrite:  # any file may have been edited, so all are kept
        stale = [name for name in earlier if name not in contents]
        with writing(folder):
            names = [name for name in [*contents, *stale] if (folder / name).is_file()]
            copies = {f"{EARLIER}/{name}": (folder / name).read_bytes() for name in names}
        check_replaceable(folder, copies, overwrite)
    replace_files(folder, copies | contents, overwrite or bool(copies))
    for name in stale:
        with suppress(OSError):  # such as a CSV that is open in Excel
            (folder / name).unlink()
    if copies:
        logging.getLogger("annlab").warning(
            "The earlier report has no checksums to show if it was edited, so it is kept in %s.",
            folder / EARLIER,
        )


def _earlier(folder: Path, suffixes: list[str]) -> list[str]:
    """The files of the report that is there, with the figures that it lists."""
    lines = []
    with suppress(OSError):
        lines = (folder / INDEX).read_text("utf-8", errors="replace").splitlines()[1:]
    figures = [f"figures/{line.partition(',')[0]}.{kind}" for line in lines for kind in suffixes]
    there = {f"figures/{path.name}" for path in folder.glob("figures/*")}
    return [PAGE, IMPORTANCE, INDEX, *(name for name in figures if name in there)]


def _unrecorded(folder: Path) -> bool:
    """Whether it holds a report from annlab 0.2, or one that was copied without hidden files."""
    with suppress(OSError):
        ours = (folder / INDEX).read_text("utf-8-sig", "replace").startswith("figure,caption")
        return ours and not any(line.endswith(f" {PAGE}\n".encode()) for line in recorded(folder))
    return False
