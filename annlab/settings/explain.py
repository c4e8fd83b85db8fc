"""What the explanations and the report show."""

from dataclasses import dataclass, field
from typing import Any

from annlab.settings.choices import IMPORTANCES
from annlab.settings.errors import UserError, unknown

EFFECTS = ("regression", "interactions", "profiles", "surfaces")
FORMATS = ("png", "svg", "pdf")


@dataclass
class ExplainSettings:
    methods: Any = "all"  # `all`, or one or a list of IMPORTANCES and EFFECTS
    at: dict[str, Any] = field(default_factory=dict)  # values at which other inputs are held
    surfaces: Any = "auto"  # pairs of axes; an axis is an input, or a ratio `a/b`
    formats: Any = "png"  # of the figures: png, and on request svg or pdf

    @property
    def chosen(self) -> tuple[str, ...]:
        """The methods to show, in the order of their tables."""
        methods = (*IMPORTANCES, *EFFECTS)
        names = _names("explain.methods", self.methods, ("all", *methods))
        return tuple(method for method in methods if method in names or "all" in names)

    @property
    def suffixes(self) -> list[str]:
        """Of each figure's files."""
        return [*dict.fromkeys(["png", *_names("explain.formats", self.formats, FORMATS)]), "csv"]

    def check(self) -> None:
        """What can be checked without the inputs' names."""
        _names("explain.methods", self.methods, ("all", *IMPORTANCES, *EFFECTS))
        _names("explain.formats", self.formats, FORMATS)
        axis_pairs(self.surfaces)


def axis_pairs(surfaces: Any) -> list[tuple[str, str]] | None:
    """The pairs that `explain.surfaces` names, or None if they are to be chosen."""
    if surfaces in ("auto", "none", None):
        return None if surfaces == "auto" else []
    pairs = _listed(surfaces)
    if pairs and not any(isinstance(pair, list | tuple) for pair in pairs):
        pairs = [pairs]
    if any(len(_listed(pair)) != 2 for pair in pairs):
        raise UserError(
            f"explain.surfaces needs pairs of axes, but got {surfaces!r}. Try auto, none, "
            '"explain.surfaces=[a,b]" or "explain.surfaces=[[a,b],[a,c/d]]".'
        )
    return [(str(first), str(second)) for first, second in pairs]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _names(key: str, value: Any, valid: tuple[str, ...]) -> list[str]:
    names = [str(name).lower() for name in _listed(value)]
    for name in names:
        if name not in valid:
            raise unknown(key, name, valid)
    return names
