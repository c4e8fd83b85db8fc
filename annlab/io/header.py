"""The lines above a table's numbers become one name for each column."""

import re
from collections import Counter

from annlab.io.labels import tidy
from annlab.io.units import is_unit

UNNAMED = re.compile(r"Unnamed: \d+")  # as pandas calls them too
_SYMBOL = re.compile(
    "[a-z]|[A-Z][a-z]?|(?i:time|days?|years?|months?|weeks?|hours?|vol|wt|percent)"
)


def is_units(line: list[str]) -> bool:
    """Whether at least half the cells are units, and one cannot be a symbol such as T or Mg."""
    units = [cell for cell in line if is_unit(cell)]
    return 2 * len(units) >= _count(line) and not all(map(_SYMBOL.fullmatch, units))


def combine(lines: list[list[str]]) -> list[str]:
    """The names that the last of these equally long lines gives, with those above that belong."""
    *above, names = [[tidy(cell) for cell in line] for line in lines]
    units = [""] * len(names)
    while above and not any(above[-1]) and is_units(names):
        above.pop()
    if len(above) > 1 and _heads(above[-2]) and is_units(above[-1]) and not is_units(names):
        names = above.pop() if _count(above[-2]) >= _count(names) else names  # comments follow
    named = above and _heads(above[-1]) and 2 * _count(above[-1]) > _count(names)
    if named and (is_units(names) or (all(above[-1]) and all(map(is_unit, filter(None, names))))):
        units, names = names, above.pop()
    for _ in range(2):
        if above and _continues(above[-1], names, units):
            names = _join(above.pop(), names)
    names[0] = re.sub(r"^(#{2,}|[#%] |#(?=[^\W\d]))\s*(?=\S)", "", names[0])
    for column in range(1, len(names)):
        if units[column] and not names[column]:  # one name over several units
            names[column] = names[column - 1]
    return [_with_unit(name, unit) for name, unit in zip(names, units)]


def _count(line: list[str]) -> int:
    return sum(map(bool, line))


def _heads(line: list[str]) -> bool:
    """Whether a line could head columns, unlike a title or a `key: value` remark."""
    return _count(line) > (len(line) > 1) and not any(re.search(":$|: ", cell) for cell in line)


def _continues(upper: list[str], lower: list[str], units: list[str]) -> bool:
    """Whether `lower` needs `upper`, or both are halves of the same names."""
    if not _heads(upper) or upper[0].startswith(("#", "% ")) or len(upper) < 2:
        return False
    named = [pair for pair in zip(lower, units) if pair[0]]
    return (
        any(a and b in ("", a) for a, b in zip(upper, lower))
        or len(set(named)) < len(named)
        # Two full lines of two cells are more often the end of a list of facts.
        or (all(upper) and len(upper) > 2)
    )


def _join(upper: list[str], lower: list[str]) -> list[str]:
    names, group = [], ""
    for top, bottom in zip(upper, lower):
        bottom = bottom if bottom.strip("-–—=*/_") else ""
        if top:  # a heading runs on over the columns to its right
            group = top if bottom not in ("", top) else ""
        names.append(f"{group} {bottom}".strip() if bottom else top)
    return names


def _with_unit(name: str, unit: str) -> str:
    if unit[:1] + unit[-1:] in ("()", "[]"):
        unit = unit[1:-1].strip()
    if unit in ("", "-", "–", "—", name) or name.endswith((f"({unit})", f"[{unit}]", f"/{unit}")):
        return name
    return f"{name} ({unit})" if name else unit


def listed_names(lines: list[list[str]], count: int) -> list[str] | None:
    """Names that stand in a numbered list above the table: `Sig1  Time`, `Sig2  Mass`, ..."""
    lists: dict[str, dict[int, str]] = {}
    for line in lines:
        text = tidy(" ".join(line))
        if found := re.fullmatch(r"#* ?([^\W\d]{1,20}) ?(\d{1,4})[:=]? (\D.*)", text):
            lists.setdefault(found[1], {})[int(found[2])] = found[3]
    whole = [names for names in lists.values() if list(names) == list(range(1, count + 1))]
    return list(whole[0].values()) if len(whole) == 1 and count > 1 else None


def distinct(names: list[str]) -> list[str]:
    """Every column gets a name of its own: a second `Mass` is `Mass 2`."""
    seen: Counter[str] = Counter()
    taken, result = set(names), []
    for position, name in enumerate(names):
        name = unique = name or f"Unnamed: {position}"
        seen[name] += 1
        while seen[name] > 1 and unique in taken:
            unique = f"{name} {seen[name]}"
            seen[name] += unique in taken
        taken.add(unique)
        result.append(unique)
    return result
