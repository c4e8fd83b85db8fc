import math

import numpy as np
import pytest
import torch

from annlab.constraints.expression import Expression, parse, parse_relations
from annlab.settings.errors import UserError

ROW = {"a": 2.0, "b": 3.0, "w/c (kg)": 0.5, "odd`name": 7.0}


def value(text):
    return parse(text, ROW, "key").value({name: np.array([x]) for name, x in ROW.items()})[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2", 8),
        ("a - b - 1", -2),
        ("a / b / 2", 1 / 3),
        ("-a^2", -4),
        ("a^b^2", 512),
        ("a ** -1", 0.5),
        ("2 × a − 1", 3),
        ("1.5e-1 + .5", 0.65),
        ("`w/c (kg)` * `odd``name`", 3.5),
        ("max(a, b, 5) + min(a, b)", 7),
        ("LN(exp(a)) + log10(100) + sqrt(abs(-9))", 7),
        ("pi * a", 2 * math.pi),
    ],
)
def test_a_formula_has_its_value(text, expected):
    assert value(text) == pytest.approx(expected)


def test_tensors_are_differentiated_through_it():
    a = torch.tensor([2.0], dtype=torch.float64, requires_grad=True)
    parse("max(a, 1)^3 / 2", ROW, "key").value({"a": a}).sum().backward()
    assert a.grad.item() == pytest.approx(6)


def test_any_tree_is_read_back_from_its_text():
    rng = np.random.default_rng(0)

    def tree(depth):
        if not depth:
            return Expression("name", name=str(rng.choice(list(ROW))))
        kind = str(rng.choice([*"+-*/^", "negative", "min", "exp"]))
        count = 1 if kind in ("negative", "exp") else 2
        return Expression(kind, tuple(tree(rng.integers(depth)) for _ in range(count)))

    for each in (tree(5) for _ in range(300)):
        assert parse(str(each), ROW, "key") == each


def test_a_spreadsheet_cannot_misread_a_sign_before_a_power():
    assert str(parse("-a^2", ROW, "key")) == "-(a^2)"


def test_a_chain_of_relations_is_split():
    found = parse_relations("0.3 <= a / b < 0.6", ROW, "key")
    assert list(map(str, found)) == ["0.3 <= a / b", "a / b <= 0.6"]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a + bb", 4, "Did you mean 'b'"),
        ("2 a", 2, "Expected one of"),
        ("(a + b", 6, "Expected ')'"),
        ("a *", 3, "Expected a number"),
        ("0,5 * a", 1, "with a point"),
        ("log(a)", 0, "ln or log10"),
        ("a + w/c (kg)", 4, "`w/c (kg)`"),
        ("__import__('os')", 0, "Unknown function"),
        ("a.real", 1, "Expected one of"),
        ("1e999", 0, "Expected a number"),
    ],
)
def test_a_mistake_is_shown_at_its_place(text, place, words):
    with pytest.raises(UserError) as error:
        parse(text, ROW, "define.cost")
    message, shown, pointer = str(error.value).split("\n")
    assert message.startswith("define.cost: ") and words in message
    assert (shown, pointer) == (f"  {text}", " " * (place + 2) + "^")


@pytest.mark.parametrize("text", ["(" * 150 + "a" + ")" * 150, "a+" * 10_000 + "a"])
def test_an_endless_formula_is_refused(text):
    with pytest.raises(UserError, match="too long"):
        parse(text, ROW, "key")
