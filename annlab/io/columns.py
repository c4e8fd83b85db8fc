"""Columns are found by the names that people type."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from annlab.io.units import without_unit
from annlab.settings import shell
from annlab.settings.errors import UserError, unknown
from annlab.settings.values import in_quotes

TRANSPOSE = (
    "Give each variable a column and each measurement a row: in a spreadsheet, copy the table and "
    "use Paste Special, Transpose."
)
RESAVE = "Save it as CSV UTF-8 or as xlsx."
# Other alphabets come out as runs of these when their bytes are taken for cp1252.
_GARBLED = re.compile("[\x80-\xffŒœŠšŸŽžƒˆ˜–-›€™]{3}")


def name_key(name: str) -> str:
    """What `Mass (mg)`, `mass_mg` and `MASS/mg` share."""
    return re.sub(r"[\s_()\[\]/,]|\.(?!\d)", "", unicodedata.normalize("NFKC", name)).casefold()


def match_column(name: object, columns: Iterable[str]) -> str:
    """The column that `name` means. Case is free, and one side may lack the unit.

    Two different units never match: `T (K)` is not `T (°C)`.
    """
    choices, typed = list(columns), str(name)
    if typed in choices:
        return typed
    key, stem = name_key(typed), name_key(without_unit(typed))
    tests: list[Callable[[str], bool]] = [
        lambda column: without_unit(column) == typed,
        lambda column: name_key(column) == key,
        lambda column: name_key(without_unit(column)) == key,
        lambda column: name_key(column) == stem,
    ]
    for test in tests:
        found = [column for column in choices if test(str(column))]
        if len(found) == 1:
            return found[0]
        if found:
            options = " or ".join(map(repr, found))
            raise UserError(f"The column {typed!r} could be {options}. Give its whole name.")
    raise unknown("column", typed, map(str, choices))


def matched(key: str, name: object, columns: Iterable[str]) -> str:
    """`match_column`, whose error names the setting `key`."""
    try:
        return match_column(name, columns)
    except UserError as error:
        raise UserError(f"{key}: {error}") from None


def match_each(names: list[str], columns: Iterable[str]) -> list[str]:
    """A different column for each name."""
    choices = list(columns)
    exact = set(choices).intersection(names)
    free = [column for column in choices if column not in exact]
    found = []
    for name in names:
        found.append(name if name in exact else match_column(name, free))
        if name not in exact:
            free.remove(found[-1])
    return found


def likely_cause(names: list[str], table: pd.DataFrame) -> str:
    """Sentences to add when `names` are not all columns, if the table shows why; else ""."""
    stems = {name_key(without_unit(str(name))): name for name in names if name not in table}
    for _, column in table.iloc[:500, :3].items():
        for cell in column if column.dtype.kind == "O" else []:
            if name := stems.get(name_key(without_unit(str(cell)))):
                return f" {name!r} heads a row, so the table seems to be transposed. {TRANSPOSE}"
    header, typed = " ".join(map(str, table.columns)), "".join(filter(str.isalpha, str(names)))
    foreign = not _is_western(typed) and not header.isascii()
    if _is_western(header) and (foreign or _GARBLED.search(header)):
        return (
            " If these names look garbled, the file is in a regional encoding such as GBK, "
            f"Shift-JIS or cp1251. {RESAVE}"
        )
    return ""


def _is_western(text: str) -> bool:
    return len(text.encode("cp1252", "ignore")) == len(text)


def as_list(value: Any) -> list[Any]:
    """A setting that holds nothing, one value or a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def match_setting(key: str, value: Any, columns: Iterable[str]) -> list[str]:
    """The columns that the setting `dataset.<key>` names."""
    return list(dict.fromkeys(matched(f"dataset.{key}", name, columns) for name in as_list(value)))


def setting_line(key: str, names: list[str]) -> str:
    """What to type in any shell to set `dataset.<key>` to these columns."""
    return shell.typed(f"dataset.{key}={names_text(names)}")


def names_text(names: list[str]) -> str:
    """What follows `key=` for these names to be read back as they are."""
    plain = r"(?!(?i:true|false|null|inf|auto|none)$)[^\W\d][^,:'\"()\[\]{}]*(\([^,()'\"]*\))?"
    items = [n if re.fullmatch(plain, n) and n == n.strip() else in_quotes(n) for n in names]
    return names[0] if items == names and len(names) == 1 else f"[{','.join(items)}]"
