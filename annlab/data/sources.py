"""The rows that the settings name: a file, several files with their constants, or a built-in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annlab.io.columns import as_list, name_key
from annlab.io.limits import check_shape
from annlab.io.numbers import to_quantities
from annlab.io.read import read_rows
from annlab.io.rows import Rows
from annlab.io.units import conversion, unit_in
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError

FILE_COLUMN = "file_id"
READING = ("sheet", "header", "columns", "decimal")


def read_entry(entry: Any, **reading: Any) -> Rows:
    """One file: a path, or a mapping of `path`, its own READING settings and constant columns."""
    given = dict(entry) if isinstance(entry, Mapping) else {"path": entry}
    if not isinstance(given.get("path"), str | Path):
        raise UserError(f"The file entry {entry} has no path. Write it as {{path: run1.csv, ...}}.")
    reading = {key: given.pop(key, reading.get(key)) for key in READING}
    rows = read_rows(given.pop("path"), **reading)
    for name, value in given.items():
        if name_key(str(name)) in map(name_key, rows.table.columns):
            raise UserError(f"{rows.source} has a column {name!r} already. Rename the constant.")
        if not isinstance(value, str | int | float):
            raise UserError(f"The constant {name!r} of {rows.source} must be a number or a label.")
        (number,), unit = to_quantities(pd.Series([value]))
        rows.table[str(name)] = number if unit else value
        rows.units.update({str(name): unit} if unit else {})
    return rows


def read_files(settings: DatasetSettings) -> Rows:
    """The file, or the files one below the other with a column that says which each row is from."""
    reading = {key: getattr(settings, key) for key in READING}
    if settings.path and settings.files:
        raise UserError("Both dataset.path and dataset.files are set. Keep one of them.")
    if settings.path:
        return read_entry(settings.path, **reading)
    files = settings.files
    entries = [files] if isinstance(files, Mapping) else as_list(files)
    parts = [read_entry(entry, **reading) for entry in entries]
    labels = [part.source for part in parts]
    if len(set(labels)) < len(labels):  # such as data.txt in several folders
        labels = [f"{label} (file {number})" for number, label in enumerate(labels, 1)]
    spellings: dict[str, str] = {}
    for number, part in enumerate(parts):
        own = [name_key(name) for name in part.table.columns]
        names = [
            spellings.setdefault(key, name) if own.count(key) == 1 else name
            for key, name in zip(own, part.table.columns)
        ]
        parts[number] = part.renamed(list(part.table.columns), names)
    units, notes = _one_unit(parts, labels)
    lengths = [len(part.table) for part in parts]
    width = len({name for part in parts for name in part.table.columns})
    check_shape("dataset.files", sum(lengths), width)
    table = pd.concat([part.table for part in parts], ignore_index=True)
    origin = np.repeat(np.array(labels, object), lengths)
    if FILE_COLUMN not in table:
        table.insert(0, FILE_COLUMN, origin)
    numbers = np.concatenate([part.numbers for part in parts])
    notes = [*(note for part in parts for note in part.notes), *notes]
    source = labels[0] + f" and {len(parts) - 1} more" * (len(parts) > 1)
    return Rows(
        table, source, numbers, notes, origin, units, parts[0].headings, parts[0].spreadsheet
    )


def _one_unit(parts: list[Rows], labels: list[str]) -> tuple[dict[str, str], list[str]]:
    """Each column takes the unit of the first file that names one. Returns those, and notes."""
    units: dict[str, str] = {}
    first: dict[str, str] = {}
    notes = []
    for part, label in zip(parts, labels):
        for name, unit in part.units.items():
            wanted, first[name] = units.setdefault(name, unit), first.get(name, label)
            if (factor := conversion(unit, wanted)) is None:
                raise UserError(
                    f"{name!r} is in {wanted} in {first[name]}, but in {unit} in {label}. Give it "
                    "one unit in all files."
                )
            if factor != 1 and part.table[name].dtype.kind in "iuf":
                part.table[name] *= factor
                notes.append(f"Converted {name!r} of {label} from {unit} to {wanted}.")
    for part, label in zip(parts, labels):  # bare numbers are in the unit of the column's name
        for name in [n for n in units if n in part.table and n not in part.units]:
            if part.table[name].any() and conversion(unit_in(name), units[name], True) != 1:
                raise UserError(
                    f"{name!r} is in {units[name]} in {first[name]}, but its cells have no unit in "
                    f"{label}. Write it in the same way in all files."
                )
    return units, notes


def rows_of_frame(table: pd.DataFrame, source: str, first: int = 2) -> Rows:
    """A table in memory. Its rows are numbered as they would be under a header in a file."""
    return Rows(table.reset_index(drop=True), source, np.arange(len(table)) + first)
