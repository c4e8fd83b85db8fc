"""What a unit of measurement looks like, and which units convert."""

import re
import unicodedata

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
FRACTIONS = "fractions of 1"  # as a workbook stores the numbers that it shows as percentages
# A month is no fixed number of days, so it converts to years alone.
_SCALES = (
    {"s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
    | {"week": 604800},
    {"month": 1, "y": 12, "yr": 12, "year": 12},
    {"%": 1, "pct": 1, "percent": 1, "frac": 100, FRACTIONS: 100},
)


def is_unit(text: str) -> bool:
    return bool(_ONLY_UNIT.fullmatch(text))


def without_unit(name: str) -> str:
    """`Strength (MPa)`, `Strength/MPa` and `strength_mpa` lose their ends."""
    found = _LAST_UNIT.search(name.translate(_WIDE), 1) if len(name) < 200 else None
    return name[: found.start()].rstrip("/ ") if found else name


def unit_in(name: str) -> str:
    """The unit that a name ends in, or ""."""
    return name[len(without_unit(name)) :].translate(_WIDE).strip(" _/,()[]")


def conversion(unit: str, wanted: str, any_case: bool = False) -> float | None:
    """The factor from one unit to another. Times and percentages convert, and nothing else does.

    A column's name is often in lower case, but in a cell `mM` is not `mm`.
    """
    keys = _key(unit), _key(wanted)
    if keys[0] == keys[1] or (any_case and keys[0].lower() == keys[1].lower()):
        return 1.0
    plain = [re.sub(r"(?<=[a-z]{2})s$", "", each.lower()) for each in (unit, wanted)]
    if {"%", FRACTIONS} & set(plain):  # a bare percentage may be by weight or by volume
        plain = ["%" if re.fullmatch(r"[^/]*%( ?./.)?", each) else each for each in plain]
    scale = next((scale for scale in _SCALES if set(plain) <= set(scale)), None)
    return scale[plain[0]] / scale[plain[1]] if scale else None


def _key(unit: str) -> str:
    """What `mg/L` and `mg_l` share, and `°C` and `deg C`."""
    unit = re.sub(r"deg|[°º^ .]", "", unicodedata.normalize("NFKC", unit.replace("º", "")))
    return unit.translate(str.maketrans("_μL", "/ul"))
