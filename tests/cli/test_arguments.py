import random
import shlex
from dataclasses import dataclass, field
from typing import Any

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from annlab.cli.arguments import parse
from annlab.io.columns import setting_line
from annlab.settings.errors import UserError
from annlab.settings.values import read_value


@dataclass
class Inner:
    depth: int = 1


@dataclass
class Example:
    run: str
    sheet: str | None = None
    level: float = 0.5
    flag: bool = False
    names: Any = None
    at: dict[str, Any] = field(default_factory=dict)
    inner: Inner = field(default_factory=Inner)


@pytest.mark.parametrize(
    "text",
    ["3", "-2.5", "1e-3", "inf", "true", "null", "abc", "a/b.csv", "[]", "[15,10]",
     "[[a,b], [c,1]]", "{a:1,b:[0,inf]}", "'a, b'", '["x (y)",z]', "007", "'it\\'s'"],
)  # fmt: skip
def test_what_hydra_accepts_means_the_same(text):
    theirs = OverridesParser.create().parse_override(f"key={text}").value()
    assert read_value(text) == theirs
    assert type(read_value(text)) is type(theirs)


@pytest.mark.parametrize(
    "text",
    ["Données (1).xlsx", "Strength (MPa)", "${x}", "a=b,c.csv", "[H2O2] (mM)", "[a] / [b]", "{x}",
     "Young's modulus", r"C:\data\new.csv", "size 5\"", "a)", "???"],
)  # fmt: skip
def test_what_hydra_rejects_is_text(text):
    assert parse(Example, [f"run={text}", f"names={text}"]) == Example(text, names=text)


def test_a_list_holds_names_with_units_and_apostrophes():
    names = ["Size [mm]", "Young's modulus", "Poisson's ratio", "Slump (mm, wet)", "${x}"]
    assert read_value(f"[{','.join(names)}]") == names


def test_the_lines_that_errors_suggest_can_be_typed_back():
    rng = random.Random(0)
    for _ in range(300):
        names = ["".join(rng.choices("ab é,:=()[]{}$'%1", k=rng.randint(2, 8))) for _ in range(2)]
        (word,) = shlex.split(setting_line("ignore", names))
        assert read_value(word.partition("=")[2]) == names


def test_values_take_their_fields_types():
    typed = ["run=2024", "sheet=1.50", "level=1", "flag=True", "at.T (°C)=5", "at.No. 2=x"]
    found = parse(Example, [*typed, "+inner.depth=3"])
    assert found == Example("2024", "1.50", 1.0, True, None, {"T (°C)": 5, "No. 2": "x"}, Inner(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "run is needed"),
        (["run=a", "levl=1"], "Did you mean 'level'"),
        (["run=a", "depth=1"], "Did you mean inner.depth"),
        (["run=a", "inner.dept=1"], "Choose from: inner.depth"),
        (["run=a", "level.x=1"], "Unknown setting 'level.x'"),
        (["run=a", "inner.depth=1.5"], "inner.depth needs a whole number"),
        (["run=a", "flag=2"], "true or false"),
        (["run="], "no value"),
        (["run=my", "file"], "Expected key=value, but found 'file'"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        parse(Example, arguments)
