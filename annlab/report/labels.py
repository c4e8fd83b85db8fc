"""Column names and numbers as a reader should see them."""

import re
from collections import Counter
from collections.abc import Iterable
from math import floor, isfinite, log10

from annlab.io.units import is_unit

# Endings that can only be a unit.
UNITS = {
    "pct": "%", "percent": "%", "wt_pct": "wt%", "vol_pct": "vol%", "mol_pct": "mol%",
    "kg_m3": "kg/m³", "g_cm3": "g/cm³", "m2_g": "m²/g", "cm3_g": "cm³/g", "mg_g": "mg/g",
    "mg_kg": "mg/kg", "g_l": "g/L", "mg_l": "mg/L", "ug_l": "µg/L", "mol_l": "mol/L",
    "mmol_l": "mmol/L", "ppm": "ppm", "ppb": "ppb", "kpa": "kPa", "mpa": "MPa", "gpa": "GPa",
    "mbar": "mbar", "psi": "psi", "cmhg": "cmHg", "mmhg": "mmHg", "rpm": "rpm", "kg": "kg",
    "kj_mol": "kJ/mol", "kj_kg": "kJ/kg", "mj_kg": "MJ/kg", "kwh": "kWh", "w_m2": "W/m²",
    "ml_min": "mL/min", "l_min": "L/min", "m3_h": "m³/h", "degc": "°C", "ntu": "NTU",
}  # fmt: skip
# Endings that are a unit only after the right quantity: vitamin_c, flow_min and salt_mm are not.
UNITS_AFTER = {
    "temperature temp": {"k": "K", "c": "°C", "f": "°F"},
    "time age duration": {"s": "s", "min": "min", "h": "h", "d": "d", "days": "d"},
    "length width height depth diameter thickness size radius slump wavelength": {
        "m": "m", "cm": "cm", "mm": "mm", "um": "µm", "nm": "nm"
    },
    "mass weight": {"g": "g", "mg": "mg"},
    "area": {"m2": "m²", "cm2": "cm²", "mm2": "mm²"},
    "volume": {"l": "L", "ml": "mL", "m3": "m³", "cm3": "cm³"},
    "power": {"w": "W", "kw": "kW"},
    "pressure": {"pa": "Pa", "bar": "bar", "atm": "atm"},
    "rate": {"k_min": "K/min", "c_min": "°C/min"},
    "speed velocity": {"m_s": "m/s"},
}  # fmt: skip
SPELLINGS = {"ph": "pH", "h2o2": "H₂O₂", "co2": "CO₂", "tio2": "TiO₂", "naoh": "NaOH"} | {
    word: word.upper()
    for word in ("toc", "cod", "bod", "tss", "tds", "uv", "pet", "pp", "ps", "hdpe", "ldpe", "pvc")
}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _split(name: str) -> tuple[str, str] | None:
    """The words and the unit of a snake_case name that ends in a unit."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)+", name):
        return None
    words = name.split("_")
    for length in (2, 1):
        stem, ending = words[:-length], "_".join(words[-length:]).lower()
        last = stem[-1].lower() if stem else ""
        # After a part of a longer unit, as in energy_kj_kg_k or dose_per_kg, all is a guess.
        if not stem or last == "per" or (len(stem) > 1 and is_unit(last)):
            continue
        after = next((units for key, units in UNITS_AFTER.items() if last in key.split()), {})
        if found := after.get(ending) or UNITS.get(ending):
            return " ".join(SPELLINGS.get(word, word) for word in stem), found
    return None


def plain(name: str) -> str:
    """`water_kg_m3` is "water" in a sentence."""
    return found[0] if (found := _split(name)) else name


def label(name: str) -> str:
    """`water_kg_m3` is "Water (kg/m³)" on an axis. A name with no sure unit stays as typed."""
    if not (found := _split(name)):
        return name
    words, symbol = found
    return f"{words[0].upper() + words[1:] if words.split()[0].islower() else words} ({symbol})"


def unit(name: str) -> str:
    """The unit in `strength_mpa` or `Strength (MPa)`, or "" if there is no sure one."""
    if found := _split(name):
        return found[1]
    bracketed = re.search(r"[(\[]([^()\[\]]{1,20})[)\]]$", name)
    return bracketed[1] if bracketed and is_unit(bracketed[1]) else ""


def in_unit_of(text: str, name: str) -> str:
    """Such as "RMSE (MPa)", for a difference between values of the column `name`."""
    symbol = "% points" if unit(name) == "%" else unit(name)
    return f"{text} ({symbol})" if symbol else text


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """`plain` for each, but time_min and time_h keep what tells them apart."""
    found = {name: plain(name) for name in names}
    counts = Counter(found.values())
    return {name: text if counts[text] == 1 else name for name, text in found.items()}


def number(value: float | None, digits: int = 3) -> str:
    """To `digits` figures, with all the digits before the point up to a million."""
    if value is None or not isfinite(value):
        return "–"
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 6:
        mantissa = f"{value:.0f}"
    elif exponent:
        power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
        mantissa = power if mantissa == "1" else f"{mantissa}×{power}"
    return mantissa.replace("-", "−")


def fixed(value: float | None) -> str:
    """A correlation or an R², which is not rounded up to a perfect 1 too readily."""
    if value is None or not isfinite(value) or value <= -10:
        return number(value)
    return f"{value:.{fit_decimals(value)}f}".replace("-", "−")


def fit_decimals(value: float) -> int:
    """Three, or as many as show how far an R² is from 1."""
    return min(max(-floor(log10(1 - value)), 3), 7) if value < 1 - 1e-12 else 3


def amount(value: float, name: str, digits: int = 3) -> str:
    """Such as "28 d", for a value of the column `name`."""
    return f"{number(value, digits)}\N{NO-BREAK SPACE}{unit(name)}".strip()


def stated(name: str, value: float | str, words: str) -> str:
    """Such as "age 28 d". If the `words` for the column hold its unit, it is not said twice."""
    if isinstance(value, str):
        return f"{words} {value}"
    return f"{words} {number(value, 4) if words == name else amount(value, name, 4)}"
