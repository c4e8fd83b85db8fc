"""The text of a table's columns becomes numbers and labels."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annlab.io.cells import DURATION, NUMBER, PERCENTAGE, Cells
from annlab.io.durations import are_elapsed, to_durations
from annlab.io.labels import to_labels
from annlab.io.numbers import FAILED_FORMULA, Spelling, matches, plain_numbers
from annlab.io.stored import cell_text
from annlab.io.units import FRACTIONS, unit_in
from annlab.settings.errors import Ambiguous

_DITTO = "[\"“”〃]|''|,,|(?i:ditto|idem|-do-|same as above)|同上"


def read_columns(
    cells: Cells, rows: np.ndarray, texts: dict[str, tuple[int, pa.Array]], decimal: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each column as numbers if all its cells are, and otherwise as text; and the cells' units.

    1,223 and 1.223 are read as the rest of their column shows, or else the rest of the file.
    """
    plain = {name: plain_numbers(text) for name, (_, text) in texts.items()}
    formats = {name: cells.format_of(place, rows) for name, (place, _) in texts.items()}
    stored = {name: (kind == NUMBER) | (kind == PERCENTAGE) for name, kind in formats.items()}

    def spell(name: str) -> Spelling:
        return Spelling.of(pc.if_else(stored[name], None, texts[name][1]))

    spellings = {name: spell(name) for name in texts if plain[name] is None}
    # A point can only mark thousands where commas could be decimal.
    commas = any(s.comma.any() and matches(s.cells, r".*\d,\d+").any() for s in spellings.values())
    if commas or decimal == "," or cells.separator == ";":
        spellings |= {name: spell(name) for name in texts if name not in spellings}
    numeric = {name: s for name, s in spellings.items() if s.is_numeric or stored[name].any()}
    proven = set().union(*(spelling.decimals for spelling in numeric.values()))

    columns: dict[str, np.ndarray | pd.Series] = {}
    units = {name: FRACTIONS for name, kind in formats.items() if (kind == PERCENTAGE).any()}
    for name, (place, text) in texts.items():
        durations = None if plain[name] is not None else to_durations(text, unit_in(name))
        if durations and ((formats[name] == DURATION).any() or are_elapsed(text)):
            columns[name], units[name] = durations
            continue
        if name in units and (numbers := plain[name]) is not None:
            shown = formats[name] == PERCENTAGE
            # Beside cells that show 5%, a plain 3 may mean 3% or 300%. As text, these are refused.
            if (np.abs(numbers[~shown]) > max(1, 2 * np.abs(numbers[shown]).max())).any():
                doubtful = pd.Series(cells.as_typed(place, rows), dtype=object).map(
                    cell_text, na_action="ignore"
                )
                columns[name] = doubtful.mask(~shown, doubtful + " (not a percentage)")
                del units[name]
                continue
        if name not in numeric:
            columns[name] = _labels(text) if (numbers := plain[name]) is None else numbers
            continue
        spelling = numeric[name]
        marks = spelling.decimals if len(spelling.decimals) == 1 else spelling.decimals or proven
        mark = decimal or (next(iter(marks)) if len(marks) == 1 else None)
        if not decimal:
            _check_doubt(cells, rows, name, spelling, mark)
        standard = spelling.standard(mark)
        if stored[name].any():
            # A workbook stores 12% as 0.12, so "15%" typed beside it is not to be read as 15.
            standard = pc.if_else(matches(text, ".*%"), None, standard)
        standard = pc.if_else(stored[name], text, standard)
        blank = spelling.blank[spelling.codes] & ~stored[name]
        text = pc.if_else(blank, None, pc.coalesce(standard, text))
        numbers = plain_numbers(text)
        if spelling.unit:
            units.setdefault(name, spelling.unit)
        columns[name] = to_labels(text.to_pandas()) if numbers is None else numbers
    return pd.DataFrame(columns), units


def _check_doubt(
    cells: Cells, rows: np.ndarray, name: str, spelling: Spelling, mark: str | None
) -> None:
    """Refuse 1,223 or 1.223 if nothing says what it is, or the column belies the file's `mark`."""
    if not spelling.doubtful.any():
        return
    commas = matches(spelling.cells, ".*,.*")
    hundreds = matches(spelling.cells, r"-?\d{3}").any()
    if mark is None:
        doubt = commas | (hundreds and cells.separator == ";")
    elif len(spelling.decimals) == 1:  # a rare slip such as 2,500 among 1.25 and 3.75
        doubt = spelling.doubtful & (commas != (mark == ","))
        small = not matches(spelling.cells, r"-?(\d\d|\d[ .,]\d{3}[ .,]).*")[~doubt].any()
        doubt &= small and 5 * doubt.sum() < len(doubt)
    else:  # thousands, though the column's other numbers are below ten
        doubt = (commas != (mark == ",")) & (not hundreds) & matches(spelling.cells, "[1-9]").any()
    doubt = (doubt & spelling.doubtful)[spelling.codes]
    if doubt.any():
        cell = spelling.cells[spelling.codes[doubt.argmax()]].as_py()
        raise Ambiguous(
            f"{cells.source}, row {rows[doubt.argmax()] + 1}, column {name!r}: {cell!r} could be "
            f"{cell.replace(',', '.')} or {cell.replace(',', '').replace('.', '')}. Say which mark "
            "the file uses for decimals: dataset.decimal=point or dataset.decimal=comma.",
            "decimal",
            ["point", "comma"],
        )


def _labels(text: pa.Array) -> pd.Series:
    """A ditto mark repeats the label above it, and a formula that failed gives no label."""
    above = np.maximum.accumulate(np.where(matches(text, _DITTO), 0, np.arange(len(text))))
    return to_labels(pc.if_else(matches(text, FAILED_FORMULA), None, text).take(above).to_pandas())
