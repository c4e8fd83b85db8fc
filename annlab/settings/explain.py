"""What the explanations and the report show."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annlab.settings.choices import IMPORTANCES
from annlab.settings.errors import UserError, unknown

EFFECTS = ("regression", "interactions", "profiles", "surfaces")
FORMATS = ("png", "tiff", "svg", "pdf")
EXTRAS = ("surfaces_3d", "shapley", "network")


@dataclass
class ExplainSettings:
    methods: Any = "all"  # `all`, or one or a list of IMPORTANCES and EFFECTS
    at: dict[str, Any] = field(default_factory=dict)  # values at which other inputs are held
    surfaces: Any = "auto"  # pairs of axes; an axis is an input, or a ratio `a/b`
    formats: Any = "png"  # of the figures: png, and on request tiff, svg or pdf
    extras: Any = "none"  # figures that take time: `all`, or one or a list of EXTRAS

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

    def draws(self, extra: str) -> bool:
        names = _names("explain.extras", self.extras or "none", ("none", "all", *EXTRAS))
        return extra in names or "all" in names

    def check(self) -> None:
        """What can be checked without the inputs' names."""
        _names("explain.methods", self.methods, ("all", *IMPORTANCES, *EFFECTS))
        _names("explain.formats", self.formats, FORMATS)
        self.draws(EXTRAS[0])
        axis_pairs(self.surfaces)


def figure_format(path: Path) -> str:
    """The format that a figure's file name asks for."""
    kind = path.suffix.lower()[1:]
    if kind not in (*FORMATS, "tif"):
        raise UserError(
            f"{path.name} names no format of a figure. End it in .{', .'.join(FORMATS)}."
        )
    return "tiff" if kind == "tif" else kind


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
