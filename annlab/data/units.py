"""What a unit of measurement looks like."""

import re

_PREFIXED = "m|g|s|l|mol|M|N|Pa|bar|J|W|Wh|V|A|S|Hz|eV|cal|ohm|Ω|eq|Hg|psi|lb|t"
_PLAIN = (
    "%|‰|pct|percent|frac|[°º] ?[CFK]?|℃|deg ?[CF]?|Cel|C|K|F|sec|mins?|h|hrs?|hours?|d|days?"
    "|weeks?|months?|y|yr|years?|ppm|ppb|rpm|atm|torr|cmhg|mmhg|in|ft|rad|angstrom|Å|wt|vol"
    r"|NTU|cP|phr|sccm|cps|counts|a\.u\.?"
)
_SYMBOL = rf"(?:[pnµμumcdkG]?(?:{_PREFIXED})|{_PLAIN})(?:\^?[-−⁻]?[1-4¹²³])?"
# Bounded, so that no text takes long to match.
UNIT = rf"(?i:(?:1?/)?{_SYMBOL}(?:(?:/\(?|[·*_ ]|\.? ?(?=%)){_SYMBOL}\)?){{0,3}})"
_WIDE = str.maketrans("（）［］", "()[]")
_BRACKETED = r"\(.*\)|\[.*\]"
_ONLY_UNIT = re.compile(f"{_BRACKETED}|{UNIT}|[-–—]")
_LAST_UNIT = re.compile(rf"\s*(?:{_BRACKETED})$|(?:\s*[/,]\s*|[ _]|(?=[%°])){UNIT}$")


def is_unit(text: str) -> bool:
    return bool(_ONLY_UNIT.fullmatch(text))


def without_unit(name: str) -> str:
    """`Strength (MPa)`, `Strength/MPa` and `strength_mpa` lose their ends."""
    found = _LAST_UNIT.search(name.translate(_WIDE), 1) if len(name) < 200 else None
    return name[: found.start()].rstrip("/ ") if found else name
