"""Each form becomes the arguments of an `annlab` command, and the name of the file it writes."""

from collections.abc import Callable
from pathlib import PurePosixPath

from starlette.datastructures import ImmutableMultiDict

from annlab.app.choices import Choices, items, lines
from annlab.io.columns import names_text
from annlab.settings.errors import UserError, unknown
from annlab.settings.exchange import SUFFIXES

Form = ImmutableMultiDict[str, str]
Command = tuple[list[str], str]


def train(form: Form) -> Command:
    return Choices.of(form.multi_items()).words(), ""


def explain(form: Form) -> Command:
    return ["explain", *_given(form, "run")], ""


def predict(form: Form) -> Command:
    path, reading = form.get("path", ""), Choices.of(form.multi_items()).reading_words()
    output = f"{PurePosixPath(path).stem}_predicted.xlsx"
    return ["predict", *_given(form, "run"), f"input={path}", *reading], output


def optimize(form: Form) -> Command:
    return _search(form, "candidates", "pareto"), "best.xlsx"


def suggest(form: Form) -> Command:
    return [*_search(form), f"suggest={form.get('suggest') or 4}"], "next_experiments.xlsx"


def export(form: Form) -> Command:
    if (kind := form.get("format", "")) not in SUFFIXES:
        raise unknown("format", kind, SUFFIXES)
    return ["export", *_given(form, "run", "format", "input")], f"model{SUFFIXES[kind][0]}"


def design(form: Form) -> Command:
    words = ["design"]
    for name, low, high, levels in _rows(form, "name", "low", "high", "levels"):
        if name and bool(levels) != bool(low or high) and bool(low) == bool(high):
            values = items(levels) or [low, high]
            if len(items(levels)) == 2:  # two bare numbers would be a range
                values = [names_text([value]).strip("[]") for value in values]
            words.append(f"factors.{name}=[{','.join(values)}]")
        elif name or low or high or levels:
            raise UserError(
                f"Give {name or 'each factor a name, and'} a low and a high, or levels."
            )
    if responses := items(form.get("responses", "")):
        words.append(f"responses={names_text(responses)}")
    if rules := lines(form.get("constraints", "")):
        words.append(f"constraints=[{', '.join(rules)}]")
    return [*words, *_given(form, "kind", "runs", "centre")], "plan.xlsx"


def _search(form: Form, *keys: str) -> list[str]:
    options = _given(form, *keys, "continuous", "extrapolate", "cautious")
    return ["optimize", *_given(form, "run"), *_goals(form), *options]


def _goals(form: Form) -> list[str]:
    """A row for each quantity. Its `value` is what to hit, where to hold it, or its formula."""
    keys = ("at_least", "at_most", "importance")
    fields = ("name", "goal", "value", "low", "high", "define", *keys)
    rows = [row for row in _rows(form, *fields) if row[0]]
    words = []
    for goal in ("maximize", "minimize"):
        if names := [name for name, own, *_ in rows if own == goal]:
            words.append(f"{goal}={names_text(names)}")
    for name, goal, value, low, high, *others in rows:
        if goal in ("hit", "fix") and not value:
            raise UserError(f"Give the value that {name} should have.")
        words += [f"{goal}.{name}={value}"] * (goal in ("hit", "fix"))
        words += [f"{key}.{name}={text}" for key, text in zip(("define", *keys), others) if text]
        if low or high:
            words.append(f"desire.{name}=[{','.join(_desire(name, goal, value, low, high))}]")
    return words


def _desire(name: str, goal: str, value: str, *ends: str) -> list[str]:
    """The goal says which end is the worst, so they may be typed in either order."""
    try:
        low, high = sorted(ends, key=float)
    except ValueError:
        raise UserError(f"Give both ends of the desirability of {name}, or neither.") from None
    return {"minimize": [high, low], "hit": [low, value, high]}.get(goal, [low, high])


def _rows(form: Form, *keys: str) -> list[list[str]]:
    """A form's table, whose fields are called `name.0`, `name.1`, ..."""
    numbers = [key.removeprefix("name.") for key in form if key.startswith("name.")]
    return [[form.get(f"{key}.{number}", "").strip() for key in keys] for number in numbers]


def _given(form: Form, *keys: str) -> list[str]:
    return [f"{key}={text}" for key in keys if (text := form.get(key, "").strip())]


COMMANDS: dict[str, Callable[[Form], Command]] = {
    each.__name__: each for each in (train, explain, predict, optimize, suggest, export, design)
}
