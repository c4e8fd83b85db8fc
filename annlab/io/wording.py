"""Lists and counts in a sentence, and tables in plain text."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 8) -> str:
    """Such as "a, b and c", or "a, b and 40 more"."""
    items = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def aligned(rows: list[list[str]], labels: int = 1) -> list[str]:
    """The lines of a table whose first `labels` columns are text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    forms = [f"{'<' if place < labels else '>'}{width}" for place, width in enumerate(widths)]
    return ["  ".join(map(format, row, forms)).rstrip() for row in rows]
