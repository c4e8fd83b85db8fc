"""A response surface's equation, typeset in lines that fit a page."""

import re

from annlab.report.document import Math
from annlab.report.labels import label
from annlab.report.omml import text
from annlab.surface.equation import Equation, Variable

LETTERS = 72  # of a line


def surface_math(equation: Equation) -> Math:
    lines, length = [f"{text(label(equation.target))} ="], len(equation.target)
    for place, term in enumerate(equation.terms):
        size = f"{abs(term.coefficient):.{equation.digits}g}"
        factors = [*map(_variable, dict.fromkeys(term.variables))]
        square = "^2" * (len(factors) < len(term.variables))
        letters = 4 + len(size) + sum(len(v.written(label)) + 1 for v in set(term.variables))
        if (length := length + letters) > LETTERS:
            lines, length = [*lines, ""], letters
        sign = "-" if term.coefficient < 0 else "+" * (place > 0)
        number = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", size)
        lines[-1] += (
            f" {sign} {number}" + r" \, " * bool(factors) + r" \cdot ".join(factors) + square
        )
    return Math("", lines)


def _variable(variable: Variable) -> str:
    """A letter is a symbol, and a name of several words stands in parentheses."""
    words = variable.written(label)
    if re.fullmatch("[A-Za-z]", words):
        return words
    return f"({text(words)})" if " " in words and variable.level is None else text(words)
