"""Lists and counts in a sentence."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 8) -> str:
    """Such as "a, b and c", or "a, b and 40 more"."""
    items = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
