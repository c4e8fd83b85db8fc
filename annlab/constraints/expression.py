"""The formulas that users type. They are parsed into a tree, and never evaluated as Python.

sum     = product {(+ | -) product}
product = signed {(* | /) signed}
signed  = (+ | -) signed | atom [^ signed]
atom    = number | name | `any name` | function(sum {, sum}) | (sum)
"""

import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from importlib import import_module
from math import isfinite, pi
from typing import Any, NamedTuple

import numpy as np

from annlab.settings.errors import UserError, unknown

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "negative": operator.neg,
}
# What each is called in NumPy and in torch.
FUNCTIONS = {name: name for name in ("sqrt", "exp", "log10", "abs", "sin", "cos", "tan", "tanh")}
FUNCTIONS |= {"ln": "log", "min": "minimum", "max": "maximum"}
RELATIONS = {
    "=": "=",
    "==": "=",
    "<=": "<=",
    "<": "<=",
    "≤": "<=",
    ">=": ">=",
    ">": ">=",
    "≥": ">=",
}
SIGNS = {"**": "^", "×": "*", "·": "*", "÷": "/", "−": "-", "–": "-"}  # as pasted from a paper
MOST_TOKENS = 400
NAME = r"[^\W\d]\w*"
TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME})"
    r"|`(?P<quoted>(?:[^`]|``)*)`|(?P<sign>\*\*|[<>=]=|\S)"
)


@dataclass(frozen=True)
class Expression:
    """A "number", a "name", or one of the OPERATORS or FUNCTIONS with its operands."""

    kind: str
    operands: tuple["Expression", ...] = ()
    number: float = 0.0
    name: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it reads, in the order of their first use."""
        below = (name for operand in self.operands for name in operand.names)
        return (self.name,) if self.kind == "name" else tuple(dict.fromkeys(below))

    @property
    def is_linear(self) -> bool:
        """Whether it is a constant plus multiples of its columns."""
        varied = [operand for operand in self.operands if operand.names]
        scaled = {"*": len(varied) == 1, "/": not (self.operands and self.operands[-1].names)}
        straight = self.kind in ("+", "-", "negative") or scaled.get(self.kind, not varied)
        return straight and all(operand.is_linear for operand in varied)

    def replaced(self, formulas: Mapping[str, "Expression"]) -> "Expression":
        """With the formulas of these names written out."""
        if self.name in formulas:
            return formulas[self.name].replaced(formulas)
        return replace(self, operands=tuple(each.replaced(formulas) for each in self.operands))

    def value(self, columns: Mapping[str, Any]) -> Any:
        """Shaped as the columns, which are all arrays or all tensors. NaN where it is undefined."""
        like = next((columns[name] for name in self.names or columns), np.zeros(()))
        library = import_module("torch") if hasattr(like, "new_tensor") else np

        def of(node: Expression) -> Any:
            if node.kind == "name":
                return columns[node.name]
            if node.kind == "number":
                return library.full_like(like, node.number, dtype=library.float64)
            apply = OPERATORS.get(node.kind) or getattr(library, FUNCTIONS[node.kind])
            return apply(*map(of, node.operands))

        with np.errstate(all="ignore"):
            return of(self)

    def written(self, names: Callable[[str], str], forms: Mapping[str, str] = {}) -> str:
        """In another language, whose `forms` are such as {"ln": "log({})", "^": "{} ** {}"}.

        Parentheses leave nothing to the language's reading of -a^b and a^b^c.
        """
        if self.kind in ("name", "number"):
            return names(self.name) if self.name else repr(self.number).removesuffix(".0")
        parts = []
        for place, operand in enumerate(self.operands):
            text, outer = operand.written(names, forms), _RANKS.get(self.kind, -1)
            inner = _RANKS.get(operand.kind, 9)
            loose = inner < outer or (inner == outer and (place or self.kind in _AMBIGUOUS))
            loose = loose or (self.kind, operand.kind) == ("negative", "^")
            parts.append(f"({text})" if loose else text)
        usual = f"{self.kind}({', '.join(['{}'] * len(parts))})"
        return forms.get(self.kind, _FORMS.get(self.kind, usual)).format(*parts)

    def __str__(self) -> str:
        """As a user would type it."""
        return self.written(quoted)


_RANKS = {"+": 0, "-": 0, "*": 1, "/": 1, "negative": 2, "^": 3}
_AMBIGUOUS = ("negative", "^")
_FORMS = {sign: f"{{}} {sign} {{}}" for sign in "+-*/"} | {"^": "{}^{}", "negative": "-{}"}


class Relation(NamedTuple):
    left: Expression
    sign: str  # =, <= or >=
    right: Expression

    def __str__(self) -> str:
        return f"{self.left} {self.sign} {self.right}"


def quoted(name: str) -> str:
    """A column's name as it is typed in a formula."""
    return name if re.fullmatch(NAME, name) else f"`{name.replace('`', '``')}`"


def parse(text: object, names: Collection[str], key: str) -> Expression:
    """A formula of these columns. An error names the setting `key`, and shows the place."""
    parser = Parser(text, names, key)
    found = parser.sum()
    parser.expect("")
    return found


def parse_relations(text: object, names: Collection[str], key: str) -> list[Relation]:
    """`a + b <= 100`, or the two in `0.3 <= a / b <= 0.6`."""
    parser = Parser(text, names, key)
    left, found = parser.sum(), list[Relation]()
    while (sign := parser.take(*RELATIONS)) or not found:
        if not sign:
            raise parser.mistake("Expected =, <= or >= here.")
        found.append(Relation(left, RELATIONS[sign], left := parser.sum()))
    parser.expect("")
    return found


class Parser:
    """Reads a text from left to right. Each rule of the grammar is a method."""

    def __init__(self, text: object, names: Collection[str], key: str) -> None:
        self.text, self.names, self.key = str(text), names, key
        self.tokens, self.at = list(TOKEN.finditer(self.text)), 0
        if len(self.tokens) > MOST_TOKENS or self.text.count("(") > MOST_TOKENS // 4:
            raise UserError(f"{key} is too long. A formula may have {MOST_TOKENS} words and signs.")

    def take(self, *words: str) -> str | None:
        """The next word or sign, if it is one of these."""
        word = self.tokens[self.at][0] if self.at < len(self.tokens) else ""
        if (word := SIGNS.get(word, word)) not in words:
            return None
        self.at += 1
        return word

    def expect(self, word: str) -> None:
        """An empty `word` is the end of the text."""
        if self.take(word) is None:
            wanted = f"{word!r}" if word else "one of + - * / ^, or the end,"
            raise self.mistake(f"Expected {wanted} here.")

    def mistake(self, what: str) -> UserError:
        place = self.tokens[self.at].start() if self.at < len(self.tokens) else len(self.text)
        if self.text[place : place + 1] == ",":
            what += " Write decimals with a point."
        rest = self.text[self.tokens[max(self.at - 1, 0)].start() :] if self.tokens else ""
        for name in self.names:
            if quoted(name) != name and (name in rest or name in self.text.split("`")[0]):
                return self._shown(f"{what} Put backticks around a name: {quoted(name)}.", place)
        return self._shown(what, place)

    def _shown(self, what: str, place: int) -> UserError:
        return UserError(f"{self.key}: {what}\n  {self.text}\n  {' ' * place}^")

    def sum(self) -> Expression:
        found = self._product()
        while sign := self.take("+", "-"):
            found = Expression(sign, (found, self._product()))
        return found

    def _product(self) -> Expression:
        found = self._signed()
        while sign := self.take("*", "/"):
            found = Expression(sign, (found, self._signed()))
        return found

    def _signed(self) -> Expression:
        if sign := self.take("+", "-"):
            return self._signed() if sign == "+" else Expression("negative", (self._signed(),))
        base = self._atom()
        return Expression("^", (base, self._signed())) if self.take("^") else base

    def _atom(self) -> Expression:
        if self.take("("):
            inner = self.sum()
            self.expect(")")
            return inner
        token = self.tokens[self.at] if self.at < len(self.tokens) else None
        if token is None or token["sign"] or not isfinite(float(token["number"] or 0)):
            raise self.mistake("Expected a number, a name or a parenthesis here.")
        if token["number"] or (token[0] == "pi" and "pi" not in self.names):
            self.at += 1
            return Expression("number", number=float(token["number"] or pi))
        if token["name"] and self.text[token.end() :].lstrip().startswith("("):
            return self._call(token[0].lower())
        return Expression("name", name=self.column())

    def column(self) -> str:
        if self.at == len(self.tokens):
            raise self.mistake("Expected a column's name here.")
        token = self.tokens[self.at]
        name = token[0] if token["quoted"] is None else token["quoted"].replace("``", "`")
        if name not in self.names:
            raise self.mistake(str(unknown("name", name, self.names)))
        self.at += 1
        return name

    def _call(self, function: str) -> Expression:
        if function == "log":
            raise self.mistake(
                "log has base 10 in a spreadsheet, and e in MATLAB. Type ln or log10."
            )
        if function not in FUNCTIONS:
            raise self.mistake(str(unknown("function", function, FUNCTIONS)))
        self.at += 2
        operands = [self.sum()]
        if function in ("min", "max"):
            self.expect(",")
            operands.append(self.sum())
            while self.take(","):
                operands.append(self.sum())
        self.expect(")")
        if len(operands) == 1:
            return Expression(function, tuple(operands))
        return reduce(lambda a, b: Expression(function, (a, b)), operands)
