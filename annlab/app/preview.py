"""A table as `annlab train` would read it, with each column's role and every guess."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

import pandas as pd

from annlab.app.choices import FORMULAS, NOT_INPUTS, ROLES, Choices
from annlab.app.workspace import UPLOADS, Workspace
from annlab.data.builtin import BUILTIN
from annlab.data.dataset import Dataset
from annlab.data.likely_targets import likely_targets
from annlab.data.load import load_dataset
from annlab.data.sources import READING, read_files, rows_of_frame
from annlab.io.rows import Rows
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import Leak, UserError, unknown

LEFT_OUT = "Left out columns: "


class Column(NamedTuple):
    name: str
    role: str  # one of the choices' ROLES
    remark: str


@dataclass
class Preview:
    choices: Choices
    rows: Rows | None = None  # None if the file cannot be read yet
    dataset: Dataset | None = None  # None if it cannot be trained on yet
    error: UserError | None = None
    guessed: list[str] = field(default_factory=list)  # the targets, if the user has named none

    @staticmethod
    def of(workspace: Workspace, choices: Choices) -> "Preview":
        pairs = choices.pairs("model", "directions", *FORMULAS)  # which only training reads
        if name := choices.text("name"):
            if name not in BUILTIN:
                raise unknown("dataset", name, BUILTIN)
            return replace(_preview(None, 0, *pairs), choices=choices)
        path = workspace.find(choices.text("path"), UPLOADS)
        return replace(_preview(str(path), path.stat().st_mtime_ns, *pairs), choices=choices)

    @property
    def settled(self) -> Choices:
        """The choices, with the guessed targets accepted."""
        return self.choices.having(target=self.choices["target"] or self.guessed)

    @property
    def despite_leak(self) -> Choices | None:
        """If a leak stops training, the choices that say that every input is known beforehand."""
        leak = self.error
        return self.settled.having(inputs=leak.inputs) if isinstance(leak, Leak) else None

    @property
    def notes(self) -> list[str]:
        return self.dataset.notes if self.dataset else self.rows.notes if self.rows else []

    @property
    def groups(self) -> str:
        """How the rows are grouped, without the advice that a button gives."""
        said = self.dataset.grouping.description if self.dataset else ""
        return re.sub(r"(?<=\.) [^.]*dataset\.group=none.*", "", said)

    @property
    def bounds(self) -> list[str]:
        """A sentence for each target whose predictions are kept within limits."""
        found = []
        for name, ends in self.dataset.bounds.items() if self.dataset else ():
            limits = [f"{w} {end:g}" for w, end in zip(("below", "above"), ends) if isfinite(end)]
            found += [f"{name!r} will not be predicted {' or '.join(limits)}."] * bool(limits)
        return found

    @property
    def columns(self) -> list[Column]:
        table = self.rows.table if self.rows else pd.DataFrame()
        roles = {name: self._role(name) for name in table}
        return [Column(n, role, self._remark(table[n], role)) for n, role in roles.items()]

    def unused(self, count: int) -> set[int]:
        """The numbers of those of the first rows that are left out."""
        if not (self.rows and self.dataset):
            return set()
        return set(self.rows.numbers[:count]) - set(self.dataset.row_numbers[:count])

    def changed(self, column: str, role: str) -> Choices:
        """The choices after a click."""
        choices, was = self.choices, self._role(column)
        if role not in NOT_INPUTS and was in NOT_INPUTS:
            choices = choices.having(include=[*choices["include"], column])
        if was == "group" and not choices["group"] and role not in ("group", "target"):
            choices = choices.having(**{"block" if self._is_block(column) else "group": ["none"]})
        if was == "target" and role == "inputs" and self.rows:  # or it would be guessed again
            others = [name for name in self.settled["target"] if name != column]
            rest = self.rows.table.drop(columns=[column, *choices["ignore"]], errors="ignore")
            choices = choices.having(target=others or likely_targets(rest))
        return choices.with_role(column, role)

    def _is_block(self, name: str) -> bool:
        blocks = self.dataset.blocks if self.dataset else None
        return blocks is not None and name in blocks

    def _role(self, name: str) -> str:
        settled, data = self.settled, self.dataset
        for role in ("target", "group", "ignore", "increasing", "decreasing", "categorical"):
            if name in settled[role]:
                return role
        if data and name not in data.x:
            return "group" if name == data.grouping.column or self._is_block(name) else "ignore"
        return "categorical" if data and data.x[name].dtype.kind not in "iuf" else "inputs"

    def _remark(self, column: pd.Series, role: str) -> str:
        if column.name in self.guessed:
            return "a guess"
        if role == "ignore" and column.name not in self.choices["ignore"] and self.dataset:
            note = "".join(note for note in self.dataset.notes if note.startswith(LEFT_OUT))
            why = re.search(
                re.escape(repr(column.name)) + r" \((.*?)\)(, ['\"]|\.$|\. To use )", note
            )
            return why[1] if why else "not among the inputs"
        used = self.dataset.x.get(column.name) if self.dataset else None
        if role == "group" and (used is not None or self._is_block(column.name)):
            return "the blocks" if used is None else "and an input"
        if self.dataset and column.name in self.dataset.y and column.dtype.kind not in "iuf":
            column = self.dataset.y[column.name]  # without words such as "failed"
        blanks = f", {column.isna().sum():,} empty" * column.hasnans
        if role in ("group", "categorical") or column.dtype.kind not in "iuf":
            return f"{(column if used is None else used).nunique():,} different{blanks}"
        return f"{column.min():.4g} to {column.max():.4g}{blanks}" if column.count() else "empty"


@lru_cache(2)  # a click asks again for the page that it was made on
def _preview(path: str | None, modified: int, *pairs: tuple[str, str]) -> Preview:
    preview = Preview(choices := Choices.of(pairs))
    try:
        source = [(key, value) for key, value in pairs if key in ("name", *READING)]
        preview.rows = rows = _rows(path, modified, *source)
        settings = DatasetSettings(choices.text("name") or None, path, **choices.dataset())
        if not settings.target:
            taken = [column for role in ROLES for column in choices[role]]
            free = rows.table.drop(columns=taken, errors="ignore")
            settings.target = preview.guessed = likely_targets(free)
        preview.dataset = load_dataset(settings, rows)
    except UserError as error:
        preview.error = error
    return preview


@lru_cache(1)
def _rows(path: str | None, _modified: int, *pairs: tuple[str, str]) -> Rows:
    name = (choices := Choices.of(pairs)).text("name")
    if path:
        return read_files(DatasetSettings(path=path, **choices.reading()))
    return rows_of_frame(BUILTIN[name].table(), name)
