"""Where the table is among a file's cells, and what its columns are called."""

from dataclasses import dataclass

import numpy as np

from annlab.io.cells import EMPTY, VALUE, WORD, Cells
from annlab.io.columns import TRANSPOSE, name_key
from annlab.io.finder import Finder
from annlab.io.header import distinct, listed_names
from annlab.io.labels import tidy
from annlab.io.units import without_unit
from annlab.settings.errors import UserError


@dataclass(frozen=True)
class Layout:
    names: dict[str, int]  # each column's place
    rows: np.ndarray  # from 0
    skipped: np.ndarray  # rows below the header that hold something else
    headings: dict[str, list[str]]  # the cells of the header above each column


def find_table(
    cells: Cells, header: int | None = None, names: list[str] | None = None, whole: bool = False
) -> Layout:
    """The table under row `header` (from 1), or the one that stands out; `names` renames it.

    Rows of words among its rows are remarks, unless it is wanted `whole`.
    """
    if not cells.kinds.any():
        raise UserError(f"{cells.source} is empty. Check that it was saved with its rows.")
    if header is not None and not (
        0 < header <= len(cells.sizes) and cells.kinds[header - 1].any()
    ):
        raise UserError(f"{cells.source} has nothing in row {header}. Change dataset.header.")
    finder = Finder(cells, header)
    table = finder.choose(finder.tables())
    rows = finder.body(table)
    if not len(rows):
        raise UserError(f"{cells.source} has no rows of data. Check that it was saved with them.")
    if table.header and len(rows) > 1 and _is_ornament(cells, rows):
        rows = rows[1:]
    used = (cells.kinds[rows] != EMPTY).any(axis=0)
    places = np.flatnonzero(used | (cells.kinds[table.header[-1:]] != EMPTY).any(axis=0))
    found = finder.names(table.header, places) if table.header else None
    above = [cells.row(row) for row in range(max(rows[0] - 500, 0), rows[0])]
    if listed := listed_names(above, used.sum()) if header is None else None:
        # Unless a header repeats the list, the line above the numbers is just one more fact.
        repeated = {name_key(without_unit(name)) for name in listed} & {
            name_key(without_unit(name)) for name in found or []
        }
        if not (repeated and table.header[-1] + 1 == rows[0]):
            found, places = listed, np.flatnonzero(used)
    _check_widths(cells, [] if found is listed else table.header, rows)
    if names is not None and len(names) == used.sum():
        places = np.flatnonzero(used)
    elif names is not None and len(names) != len(places):
        raise UserError(
            f"{cells.source} has {len(places)} columns, but dataset.columns names {len(names)}."
        )
    if not (found := names or found):
        sideways = len(places) > len(rows) > 1 and (cells.kinds[rows[1:], places[0]] == WORD).all()
        hint = f" If the names are in the first column, the table is transposed. {TRANSPOSE}"
        raise UserError(
            f"The columns of {cells.source} have no names: its numbers start in row {rows[0] + 1} "
            f"with no header above them. Name all {len(places)} in order, as in "
            f'"dataset.columns=[time,temperature,...]", or give the row that holds the names, as '
            f"in dataset.header={rows[0] + 1}.{hint if sideways else ''}"
        )
    skipped = finder.filled > 0
    skipped[rows] = skipped[: table.header[-1] + 1 if table.header else rows[0]] = False
    columns = dict(zip(distinct(found), places.tolist()))
    last = table.header[-1] if table.header else -1
    lines = [cells.row(row) for row in range(max(last - 4, 0), last + 1)]
    if whole:
        rows = np.union1d(rows, _worded_rows(cells, np.flatnonzero(skipped), rows, places, lines))
        skipped[rows] = False
    headings = {
        name: [tidy(line[place]) for line in lines if place < len(line) and line[place]]
        for name, place in columns.items()
    }
    return Layout(columns, rows, np.flatnonzero(skipped), headings)


def _worded_rows(
    cells: Cells, skipped: np.ndarray, rows: np.ndarray, places: np.ndarray, header: list[list[str]]
) -> np.ndarray:
    """The skipped rows that fill half the columns, within the table or straight below it."""
    below = skipped - rows[-1] - np.cumsum(skipped > rows[-1]) <= 0
    filled = np.count_nonzero(cells.kinds[skipped][:, places], axis=1)
    found = skipped[below & (filled > 1) & (2 * filled >= len(places))]
    return found[[cells.row(row) not in header for row in found]] if len(found) else found


def _is_ornament(cells: Cells, rows: np.ndarray) -> bool:
    """Whether the first row holds dashes for units, or numbers the columns as printed tables do."""
    first = [cell.strip("()") for cell in cells.row(rows[0]) if cell]
    if set(first) <= set("-–—"):
        return True
    if len(first) < 4 or len(rows) < 6 or first != [str(n + 1) for n in range(len(first))]:
        return False
    return not all(cell.isdigit() for row in rows[1:6] for cell in cells.row(row) if cell)


def _check_widths(cells: Cells, header: list[int], rows: np.ndarray) -> None:
    """A row with a separator too many has its cells under the wrong names."""
    width = cells.sizes[header].max() if header else int(np.median(cells.sizes[rows]))
    beyond = cells.kinds[rows, width:]
    wide = (beyond == VALUE).any(axis=1)
    if cells.separator in (",", " "):
        wide |= beyond.any(axis=1)
    if wide.any():
        row = rows[wide.argmax()]
        raise UserError(
            f"{cells.source}, row {row + 1}: {cells.sizes[row]} cells, but the table has {width} "
            f"columns. Name every column, and put quotes around any number or text that holds "
            f"the separator {cells.separator!r}; or save the file as xlsx."
        )
