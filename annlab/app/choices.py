"""What the user has said about a table. It is the query of the page's address, so Back undoes."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from annlab.data.sources import READING
from annlab.io.columns import as_list, names_text
from annlab.settings.errors import UserError
from annlab.settings.shell import words_of
from annlab.settings.values import in_quotes, pieces, read_value

WAYS = ("increasing", "decreasing")
ROLES = ("target", "inputs", "include", "ignore", "group", "categorical", *WAYS)
NOT_INPUTS = ("target", "ignore", "group")
FORMULAS = ("derived", "known", "constraints")  # one a line
POLICIES = ("empty", "bounds", "block")  # one word each
KEYS = ("name", "path", *READING, *ROLES, "directions", *POLICIES, *FORMULAS, "model")


@dataclass(frozen=True)
class Choices:
    values: dict[str, list[str]]  # by the keys of `dataset.*`, and `model`

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Choices":
        given = [(key, value) for key, value in pairs if value.strip()]
        found = {key: [*dict.fromkeys(v for k, v in given if k == key)] for key in KEYS}
        return cls({key: values for key, values in found.items() if values})

    def __getitem__(self, key: str) -> list[str]:
        return self.values.get(key, [])

    def text(self, key: str) -> str:
        return "".join(self[key][-1:])

    def pairs(self, *without: str) -> list[tuple[str, str]]:
        return [(key, value) for key in KEYS if key not in without for value in self[key]]

    @property
    def address(self) -> str:
        return f"table?{urlencode(self.pairs())}"

    def having(self, **changes: list[str]) -> "Choices":
        return Choices.of([*self.pairs(*changes), *Choices(changes).pairs()])

    def with_role(self, column: str, role: str) -> "Choices":
        """`role` is one of ROLES.

        A list of the inputs turns off the check for leaks, so a new input or target ends it.
        """
        roles = {key: [name for name in self[key] if name != column] for key in ROLES}
        if role == "group":
            roles["group"] = []
        if role != "inputs":
            roles[role].append(column)
        if role not in (*NOT_INPUTS, "include"):
            roles |= {key: self[key] for key in ("inputs", "include")}
        if role == "target" or column not in self["inputs"]:
            roles["inputs"] = []
        directions = {pair: way for pair, way in self.directions.items() if column not in pair}
        return self.having(**roles, directions=_entries(directions))

    @property
    def directions(self) -> dict[tuple[str, str], str]:
        """One of WAYS by target and input, besides the roles that hold for every target."""
        found = {}
        for entry in self["directions"]:
            with suppress(ValueError, TypeError):
                target, column, way = map(str, json.loads(entry))
                found[target, column] = way
        return found

    def direction(self, target: str, column: str) -> str:
        shared = next((way for way in WAYS if column in self[way]), "")
        return shared or self.directions.get((target, column), "")

    def with_direction(self, target: str, column: str, way: str) -> "Choices":
        """The other targets keep the direction that they have with this input."""
        own = {(each, column): self.direction(each, column) for each in self["target"]}
        roles = {key: [name for name in self[key] if name != column] for key in WAYS}
        directions = self.directions | own | {(target, column): way}
        return self.having(**roles, directions=_entries(directions))

    def dataset(self) -> dict[str, Any]:
        """The settings that decide how the rows are read, and the columns' roles."""
        found = self.reading() | {key: self[key] for key in ROLES if self[key]}
        for way in (way for way in WAYS if way in self.directions.values()):
            own = [pair for pair, each in self.directions.items() if each == way]
            by_target = {t: self[way] + [c for o, c in own if o == t] for t in self["target"]}
            found[way] = {target: names for target, names in by_target.items() if names}
        found |= {"group": "none"} if self["group"] == ["none"] else {}
        return found | {key: self.text(key) for key in POLICIES if self[key]}

    def reading(self) -> dict[str, Any]:
        found: dict[str, Any] = {key: self.text(key) for key in READING if self[key]}
        if not (header := found.get("header", "0").strip()).isdecimal():
            raise UserError(f"The row of the names must be a number, but is {header!r}.")
        readers: dict[str, Callable[[str], Any]] = {"header": int, "columns": items}
        return {key: readers.get(key, str)(text) for key, text in found.items()}

    def reading_words(self) -> list[str]:
        return [f"{key}={_written(value)}" for key, value in self.reading().items()]

    def words(self) -> list[str]:
        """The arguments of `annlab`."""
        source = f"dataset.path={self.text('path')}" if self["path"] else ""
        words = ["train", source or f"dataset={self.text('name')}"]
        words += [f"dataset.{key}={_written(value)}" for key, value in self.dataset().items()]
        for key in FORMULAS:
            if formulas := lines(self.text(key)):
                named = ", ".join(re.sub(r"\s*=", ":", each, count=1) for each in formulas)
                value = f"{{{named}}}" if key == "derived" else f"[{', '.join(formulas)}]"
                words.append(f"dataset.{key}={value}")
        return words + [f"model={self.text('model')}"] * bool(self["model"])

    def offers(self, message: str) -> dict[str, "Choices"]:
        """The changes that a note or an error proposes, by what a button says."""
        found = {}
        for key, verb in (("ignore", "Ignore {}"), ("categorical", "Read {} as categories")):
            for argument in re.findall(rf"[\"']?dataset\.{key}=.*", message):
                text = words_of(argument)[0].partition("=")[2].rstrip(".,;")
                names = [n for n in map(str, as_list(read_value(text))) if n not in self[key]]
                changed = self
                for name in names:
                    changed = changed.with_role(name, key)
                if names and "NAME" not in names:
                    found[verb.format(", ".join(names))] = changed
        if "dataset.empty=drop" in message and self["empty"] != ["drop"]:
            found["Leave those rows out"] = self.having(empty=["drop"])
        return found


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def items(text: str) -> list[str]:
    """What a box holds between its commas."""
    return [item.strip() for item in pieces(text, ",") or text.split(",") if item.strip()]


def _entries(directions: dict[tuple[str, str], str]) -> list[str]:
    return [json.dumps([*pair, way]) for pair, way in directions.items() if way in WAYS]


def _written(value: Any) -> str:
    """A name's `${` would refer to a config. A space parts it, and still finds the column."""
    if isinstance(value, dict):
        keys = (_written([name]).removeprefix("[").removesuffix("]") for name in value)
        return "{" + ", ".join(map("{}: {}".format, keys, map(_written, value.values()))) + "}"
    if isinstance(value, list):
        return names_text([name.replace("${", "$ {") for name in value])
    return str(value) if read_value(str(value)) == value else in_quotes(value)
