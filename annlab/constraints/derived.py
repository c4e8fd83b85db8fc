"""`dataset.derived`: inputs that annlab computes from the others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from annlab.constraints.expression import Expression, parse
from annlab.data.encoding import Encoding
from annlab.io.rows import list_rows
from annlab.settings.errors import UserError

KEY = "dataset.derived"
MOST, MOST_LETTERS = 100, 4000  # derived inputs; of a formula with those that it names written out
Derived = Mapping[str, Expression]


def read_derived(
    setting: Any, encoding: Encoding, targets: Sequence[str], source: str = KEY
) -> dict[str, Expression]:
    """Each one's formula, which may name the inputs and the derived inputs before it."""
    if setting is None:
        return {}
    if not isinstance(setting, Mapping):
        raise UserError(
            f"{KEY} is {setting!r}. Give each formula a name, as in "
            f'"{KEY}={{ratio: water / cement}}".'
        )
    if len(setting) > MOST:
        raise UserError(f"{KEY} has {len(setting):,} entries. It may have {MOST}.")
    derived: dict[str, Expression] = {}
    for name, text in ((str(name), text) for name, text in setting.items()):
        key = f"{source}.{name}"
        if not name.strip() or name in (*encoding.names, *targets):
            remedy = ", or put that column in dataset.ignore" * (name in encoding.names)
            taken = "a column has that name" if name.strip() else "a formula has no name"
            raise UserError(f"{key}: {taken}. Choose another{remedy}.")
        formula = parse(text, [*encoding.names, *derived], key)
        check_numbers(formula.names, encoding, key, text)
        if len(str(formula.replaced(derived))) > MOST_LETTERS:
            raise UserError(f"{key} is too long. Written out, it may have {MOST_LETTERS} letters.")
        derived[name] = formula
    return derived


def check_numbers(names: Sequence[str], encoding: Encoding, key: str, text: object) -> None:
    """That a formula has some `names`, and that none is a category's."""
    if not names:
        raise UserError(f"{key}: {text} names no input. They are {', '.join(encoding.names)}.")
    for column in encoding.inputs:
        if column.levels and column.name in names:
            raise UserError(
                f"{key}: {text} needs numbers, but {column.name} is a category. Take it out."
            )


def undefined(derived: Derived, features: np.ndarray, encoding: Encoding) -> np.ndarray:
    """(rows,) the first formula that has no value although its inputs have; "" if there is none."""
    columns, reasons = encoding.columns(features), np.full(len(features), "", object)
    for name, formula in derived.items():
        columns[name] = formula.value(columns)
        given = np.isfinite([columns[each] for each in formula.names]).all(axis=0)
        for row in np.flatnonzero(given & ~np.isfinite(columns[name]) & (reasons == "")):
            values = ", ".join(f"{each} is {columns[each][row]:g}" for each in formula.names)
            reasons[row] = f"{name} = {formula} is undefined where {values}"
    return reasons


def check_defined(
    derived: Derived, features: np.ndarray, encoding: Encoding, numbers: np.ndarray
) -> None:
    """`numbers` are the rows' numbers in the user's file."""
    reasons = undefined(derived, features, encoding)
    if (bad := reasons != "").any():
        first, others = numbers[bad][0], numbers[bad][1:]
        more = f" A formula is undefined in {list_rows(others)} too." if len(others) else ""
        raise UserError(
            f"{KEY}: in row {first}, {reasons[bad][0]}.{more} Correct the rows, or change the "
            "formula, as a / b to a / (a + b), or ln(a) to ln(1 + a)."
        )


def needs(derived: Derived, rows: np.ndarray, encoding: Encoding) -> list[str]:
    """Constraints that keep the formulas defined, where the inputs' ranges alone would not.

    ln(a - b) needs one if the ranges of a and b overlap: a - b stays as far from 0 as in the rows.
    """
    ends = np.array([rows.min(axis=0), rows.max(axis=0)])
    corners = np.where(np.random.default_rng(0).random((500, len(ends.T))) < 0.5, *ends)
    texts = []
    for part in (p for each in derived.values() for p in _touchy(each.replaced(derived))):
        seen, reached = (part.value(encoding.columns(points)) for points in (rows, corners))
        for side, sign in ((1, ">="), (-1, "<=")):
            least = np.fmin.reduce(side * seen)
            if least >= 0 and (side * reached <= 0).any() and (side * reached < least).any():
                texts.append(f"{part} {sign} {side * 0.99 * least + 0:.3g}")
    return list(dict.fromkeys(texts))


def _touchy(formula: Expression) -> Iterator[Expression]:
    """Its parts that may not cross zero: divisors, and what logarithms and roots are taken of."""
    if formula.kind in ("/", "ln", "log10", "sqrt"):
        yield formula.operands[-1]
    elif formula.kind == "^":
        base, power = formula.operands
        yield from [base] * (power.kind != "number" or not power.number.is_integer())
    for operand in formula.operands:
        yield from _touchy(operand)
