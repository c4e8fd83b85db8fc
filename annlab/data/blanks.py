"""Rows with empty inputs are kept: each blank gets a meaning, and a number that stands for it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.encoding import BLANK, Blank, Encoding
from annlab.data.filling import Filling
from annlab.data.meanings import meanings
from annlab.data.pilot import Pilot
from annlab.io.columns import match_setting, setting_line
from annlab.io.wording import listed
from annlab.settings import shell
from annlab.settings.errors import UserError, unknown

WORDS = {
    "unknown": "not reported, and are estimated from the rest of the row",
    "zero": "none, and count as 0",
    "own": "estimated, and marked for the model, since their rows differ from the others",
}


@dataclass(frozen=True)
class Blanks:
    """The blanks of a data set's numbers. Those of a category are its level `BLANK`."""

    meanings: dict[str, Blank] = field(default_factory=dict)
    cells: pd.DataFrame | None = None  # true for each blank, in a column for each of `meanings`
    filling: Filling | None = None  # unless they are all zeros
    carried: tuple[str, ...] = ()  # the columns that were written once for each block of rows

    def gaps(self, x: pd.DataFrame) -> pd.DataFrame:
        """For the data set's `x`, true in each blank that does not mean zero."""
        gaps = pd.DataFrame(False, x.index, x.columns)
        if self.cells is not None:
            names = [name for name, blank in self.meanings.items() if blank.code]
            gaps[names] = self.cells.loc[x.index, names]
        return gaps

    def coded(self, x: pd.DataFrame) -> pd.DataFrame:
        gaps, codes = self.gaps(x), {n: blank.code for n, blank in self.meanings.items()}
        return x.assign(**{name: x[name].mask(gaps[name], code) for name, code in codes.items()})

    def filled(self, x: pd.DataFrame, lent: bool = False) -> pd.DataFrame:
        """The training rows, with `Filling.lent` or else `Filling.filled` in their blanks.

        Without `lent`, marked blanks keep their codes, so that no prediction changes.
        """
        if self.filling is None:
            return x
        encoding = Encoding.of(x)
        features = encoding.encode(self.coded(x))
        found = self.filling.lent(features) if lent else self.filling.filled(features)
        names = [n for n, blank in self.meanings.items() if lent or blank.meaning != "own"]
        return x.assign(**{name: found[:, encoding.slices[name].start] for name in names})


def declared_meanings(policy: Any, names: list[str]) -> dict[str, str]:
    """What `dataset.empty` says of each input, if the rows are kept."""
    if not isinstance(policy, dict):
        if policy not in ("auto", "drop", *WORDS):
            raise unknown("dataset.empty", policy, ["auto", "drop", *WORDS])
        return dict.fromkeys(names, policy) if policy in WORDS else {}
    for name, meaning in policy.items():
        if meaning not in list(WORDS):
            raise unknown(f"dataset.empty of {name}", meaning, WORDS)
    return {match_setting("empty", [name], names)[0]: meaning for name, meaning in policy.items()}


def kept_blanks(
    x: pd.DataFrame, y: pd.DataFrame, policy: Any, carried: list[str]
) -> tuple[pd.DataFrame, Blanks, list[str]]:
    """The inputs with a level or a number in each blank, what the blanks mean, and notes."""
    declared, counts = declared_meanings(policy, list(x)), x.isna().sum()
    if void := list(counts.index[counts == len(x)]):
        raise UserError(
            f"{listed([*map(repr, void)])}: every row is empty (NaN). Fill some in, or leave the "
            f"column out with {setting_line('ignore', void)}."
        )
    labels = [name for name in x.select_dtypes(exclude=float) if counts[name]]
    x = x.fillna(dict.fromkeys(labels, BLANK))
    found = meanings(x, y, declared)
    encoding = Encoding.of(x, blanks=found)
    x, cells = encoding.coded(x), x[list(found)].isna() if found else None
    coded = np.isfinite(encoding.codes).any()
    filling = Filling.of(encoding.encode(x), encoding) if coded else None

    said = dict.fromkeys(labels, f"a category of their own, {BLANK}")
    said |= {name: _words(blank) for name, blank in found.items()}
    notes = [
        f"The blanks of {listed([f'{n!r} ({counts[n]:,})' for n in said if said[n] == words], 12)} "
        f"are {words}."
        for words in dict.fromkeys(said.values())
    ]
    if guessed := [n for n in found if n not in declared and found[n].meaning != "absent"]:
        other = "unknown" if found[guessed[0]].meaning == "zero" else "zero"
        line = shell.typed(f"dataset.empty={{{guessed[0]}: {other}}}")
        notes[-1] += f" To say otherwise, add for example {line}, or dataset.empty=drop."
    blanks = Blanks(found, cells, filling, tuple(name for name in carried if name in x))
    return blanks.filled(x), blanks, notes


def weights_with(
    blanks: Blanks, x: pd.DataFrame, y: pd.DataFrame, weights: np.ndarray | None
) -> np.ndarray | None:
    """The rows' weights, lowered as far as estimates make a row's target harder to predict."""
    if blanks.filling is None or not blanks.filling.estimated.any():
        return weights
    filling, encoding = blanks.filling, Encoding.of(x, blanks=blanks.meanings)
    features = encoding.encode(blanks.coded(x))
    pilot = Pilot(filling.filled(features), encoding.numeric, y.to_numpy(float))
    pilot.marks += list(filling.gaps(features).T[encoding.with_blanks("own")])
    found = pilot.weights(filling.variances(features)[:, filling.estimated])
    return found if weights is None else found * weights


def blanks_among(
    x: pd.DataFrame, encoding: Encoding, filling: Filling | None
) -> tuple[pd.DataFrame, Blanks]:
    """Likewise for new rows from `conform`, by what a model has learnt."""
    found = {column.name: column.blank for column in encoding.inputs if column.blank}
    if not found:
        return x, Blanks()
    features = encoding.encode(x)
    filled = filling.filled(features) if filling else features
    cells = pd.DataFrame({name: x[name] == blank.code for name, blank in found.items()})
    estimated = [name for name, blank in found.items() if blank.meaning != "own"]
    estimates = {name: filled[:, encoding.slices[name].start] for name in estimated}
    return x.assign(**estimates), Blanks(found, cells)


def _words(blank: Blank) -> str:
    if blank.meaning != "absent":
        return WORDS[blank.meaning]
    return f"sizes that do not apply where {blank.cause!r} is {' or '.join(blank.levels) or 0}"
