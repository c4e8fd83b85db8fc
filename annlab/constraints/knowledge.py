"""What a user knows of the targets: their directions, and values that they take."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from annlab.constraints.expression import Expression, Parser, quoted
from annlab.io.columns import as_list, match_column
from annlab.io.wording import listed
from annlab.settings.errors import UserError, unknown

REACH = 0.1  # the quantile of the rows' distances from a known value, over which its gate opens


@dataclass(frozen=True)
class Direction:
    target: str
    input: str
    sign: int  # 1 if the target rises with the input, and -1 if it falls

    def __str__(self) -> str:
        return f"{self.target} {'rises' if self.sign > 0 else 'falls'} with {self.input}"


@dataclass(frozen=True)
class KnownValue:
    """target = value where input = at"""

    target: str
    value: Expression
    input: str
    at: float
    reach: float

    @property
    def gate(self) -> Expression:
        """tanh((input - at) / reach)"""
        distance = _of("-", Expression("name", name=self.input), self.at)
        return _of("tanh", _of("/", distance, self.reach))

    def __str__(self) -> str:
        return f"{quoted(self.target)} = {self.value} where {quoted(self.input)} = {self.at:.12g}"


def base_and_gate(known: Sequence[KnownValue]) -> tuple[Expression, Expression]:
    """A target is base + gate * anything, and so takes these values whatever is fitted.

    That is Lagaris's trial solution (1998). Several values are weighted by their nearness.
    """
    gate = _of("*", *(each.gate for each in known))
    if len(known) == 1:
        return known[0].value, gate
    weights = [_of("/", 1, _of("+", _of("^", each.gate, 2), 1e-30)) for each in known]
    terms = (_of("*", weight, each.value) for weight, each in zip(weights, known))
    return _of("/", _of("+", *terms), _of("+", *weights)), gate


def _of(kind: str, *operands: Expression | float) -> Expression:
    nodes = [
        each if isinstance(each, Expression) else Expression("number", number=float(each))
        for each in operands
    ]
    if kind == "tanh":
        return Expression(kind, tuple(nodes))
    return reduce(lambda a, b: Expression(kind, (a, b)), nodes)


def read_known(
    text: str, inputs: Collection[str], targets: Sequence[str], where: str, reach: float = 1.0
) -> KnownValue:
    parser = Parser(text, targets, where)
    if "where" not in (token[0] for token in parser.tokens):
        raise UserError(
            f"{where}: {text!r} does not say where it holds. Write it as "
            '"TARGET = FORMULA where INPUT = VALUE".'
        )
    target, parser.names = parser.column(), inputs
    parser.expect("=")
    value = parser.sum()
    parser.expect("where")
    name, parser.names = parser.column(), ()
    parser.expect("=")
    at = float(parser.sum().value({}))
    parser.expect("")
    return KnownValue(target, value, name, at, reach)


def known_values(
    given: Any, columns: Mapping[str, np.ndarray], targets: Sequence[str]
) -> tuple[KnownValue, ...]:
    """From `dataset.known`, and the training rows' numeric inputs."""
    found: dict[tuple[str, str, float], KnownValue] = {}
    for text in as_list(given):
        fresh = read_known(text, columns, targets, "dataset.known")
        target, value, name, at = fresh.target, fresh.value, fresh.input, fresh.at
        distances = np.abs(columns[name] - at)
        values = value.value({**columns, name: np.full(len(distances), at)})
        if not np.isfinite([distances, values, value.value(columns)]).all():
            raise UserError(f"dataset.known: {text!r} has no finite value for some of the rows.")
        if not distances.any():
            raise UserError(
                f"dataset.known: {name} is {at:g} in every row, so {text!r} leaves nothing to "
                "learn. Add rows at other values, or take it out."
            )
        reach = float(f"{np.quantile(distances[distances > 0], REACH):.2g}")
        fresh = replace(fresh, reach=reach)
        if (earlier := found.setdefault((target, name, at), fresh)) != fresh:
            raise UserError(f"dataset.known has both '{earlier}' and '{fresh}'. Keep one.")
    return tuple(found.values())


def directions(
    increasing: Any,
    decreasing: Any,
    numbers: Sequence[str],
    targets: Sequence[str],
    derived: Mapping[str, Expression],
) -> tuple[Direction, ...]:
    """Each setting is a list of inputs for all targets, or such a list by target."""
    signs: dict[tuple[str, str], int] = {}
    for key, given, sign in (("increasing", increasing, 1), ("decreasing", decreasing, -1)):
        by_target = given if isinstance(given, Mapping) else dict.fromkeys(targets, given)
        for typed, names in by_target.items():
            target = _column(str(typed), targets, f"target in dataset.{key}")
            for each in map(str, as_list(names)):
                if each in derived:
                    raise UserError(
                        f"dataset.{key}: {each} is derived, so it cannot change while the other "
                        f"inputs are held. Give the directions of {listed(derived[each].names)}."
                    )
                name = _column(each, numbers, f"numeric input in dataset.{key}")
                if signs.setdefault((target, name), sign) != sign:
                    raise UserError(
                        f"{name} is in both dataset.increasing and dataset.decreasing for "
                        f"{target}. Keep one, or name the targets: dataset.{key}.TARGET=[{name}]."
                    )
    return tuple(Direction(*pair, sign) for pair, sign in signs.items())


def _column(typed: str, names: Sequence[str], what: str) -> str:
    with suppress(UserError):
        return match_column(typed, names)
    raise unknown(what, typed, names)
