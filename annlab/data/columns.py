"""Columns are found by the names that people type."""

from collections.abc import Iterable

from annlab.settings.errors import unknown


def match_column(name: object, columns: Iterable[str]) -> str:
    """The column that `name` means."""
    choices = list(columns)
    for choice in [c for c in choices if c == name] + choices:
        if str(name).lower() in (choice.lower(), choice.lower().split(" (")[0]):
            return choice
    raise unknown("column", name, choices)
