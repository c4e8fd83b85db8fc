"""Columns whose names and numbers say that they belong to a result."""

import pandas as pd

from annlab.data.effects import Effects
from annlab.io.identifiers import words
from annlab.io.units import without_unit

_MISFITS, _SLOPES = {"residual", "residuals"}, {"dtg", "deriv", "derivative"}
_ALWAYS = {"predicted", "pred", "fitted", "dtg", *_MISFITS}
_SPREAD = {"sd", "std", "stdev", "dev", "deviation", "se", "sem", "rsd", "error", "uncertainty"}
_REWRITTEN = {"ln", "log", "sqrt", "lower", "upper", *_SLOPES}
_FILLERS = {"value", "standard", "of", "rsm", "ann", "model", "%"}
_MEASURED = {"actual", "experimental", "measured", "observed", "exp", "mean", "average"}
_BEFOREHAND = {"initial", "init", "starting", "inlet", "influent", "feed"}


def companions(names: list[str], targets: list[str]) -> dict[str, str]:
    """Each column whose name says that it comes from a target, with that target.

    Such are `Predicted`, `DTG`, `Strength SD` and `ln strength`, but not `Residual chlorine`.
    A bare `SD` may be sawdust, so it counts only straight after the target.
    """
    found = {}
    for target in targets:
        subject = set(words(without_unit(target))) - _MEASURED
        follower = names[names.index(target) + 1 :][:1]
        for name in names:
            own = set(words(without_unit(name)))
            rest = own - subject - set(words(target)) - _FILLERS
            signs = _ALWAYS
            if subject and subject <= own:
                signs = _ALWAYS | _SPREAD | _REWRITTEN
            elif name in follower:
                signs = _ALWAYS | _SPREAD
            if rest and rest <= signs and name not in targets:
                found[name] = target
    return found


def comes_from(column: pd.Series, target: pd.Series, effects: Effects) -> bool:
    """Whether the numbers of one of the `companions` are what its name says."""
    own = set(words(without_unit(str(column.name)))) - set(words(target.name))
    if column.dtype.kind not in "iuf" or own & _SLOPES:
        return True
    if own & _MISFITS or ("error" in own and column.min() < 0):
        return bool(column.min() < 0 < column.max())
    if not own & _SPREAD:
        return not abs(column.rank().corr(target.rank())) < 0.3
    # A cause shows more clearly once the other inputs are allowed for, and a spread does not.
    alone = Effects(effects.x.iloc[:, :0], effects.y).of_trend(column)
    symbol = without_unit(str(column.name)) == "Se"  # selenium
    levelled = 4 * column.nunique() <= column.count() and column.min() == 0
    return not (symbol or column.min() < 0 or levelled or effects.of_trend(column) > alone + 0.1)


def namesakes(names: list[str], target: str) -> list[str]:
    """The columns with the target's quantity and unit, as tensile beside compressive strength.

    An initial concentration is known beforehand, so it is none.
    """

    def parts(name: str) -> tuple[list[str], list[str]]:
        stem = without_unit(name)
        return [word for word in words(stem) if len(word) > 2], words(name[len(stem) :])

    subject, unit = parts(target)
    # With no unit to agree, only the last word is the quantity: `water` is no `water uptake`.
    quantity = set(subject if unit else subject[-1:]) - _MEASURED
    return [
        name
        for name, (own, own_unit) in zip(names, map(parts, names))
        if own_unit == unit and quantity & set(own) and not _BEFOREHAND & set(own)
    ]
