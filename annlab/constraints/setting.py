"""`dataset.constraints`: its texts become constraints, and constraints become its texts again.

What annlab finds is written as such a text and then read, so pasting it changes nothing.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annlab.constraints.constraint import Constraint
from annlab.constraints.derived import check_numbers
from annlab.constraints.expression import Expression, Relation, parse_relations, quoted
from annlab.data.encoding import Encoding
from annlab.io.columns import as_list
from annlab.io.wording import counted
from annlab.settings.errors import UserError
from annlab.settings.shell import typed
from annlab.settings.values import in_quotes

KEY = "dataset.constraints"
USUALLY = re.compile(r"\s*usually\s+(?![\s=<>*/^+])", re.IGNORECASE)
MOST = 200  # constraints that may be declared
MOST_SAID, LONGEST_SAID = 10, 120  # constraints in a sentence, and the letters of each


@dataclass(frozen=True)
class Declared:
    relations: tuple[tuple[Relation, bool], ...] = ()  # each with whether it is only usual
    search: bool = True  # whether annlab adds what it finds

    @classmethod
    def of(
        cls, setting: Any, encoding: Encoding, derived: Mapping[str, Expression] = {}
    ) -> "Declared":
        """A `derived` input may be named, and stands for its formula."""
        entries = as_list("auto" if setting is None else setting)
        if isinstance(setting, Mapping) or not all(isinstance(each, str) for each in entries):
            raise UserError(
                f'{KEY} is {setting!r}. Give auto, none or a list, as in "{KEY}=[a + b <= 100]".'
            )
        if len(entries) > MOST:
            raise UserError(f"{KEY} has {len(entries):,} entries. It may have {MOST}.")
        words = [entry.strip().lower() for entry in entries]
        if "none" in words and len(words) > 1:
            raise UserError(f"{KEY} has none among other entries. Take it out.")
        relations = []
        for text in (text for text, word in zip(entries, words) if word not in ("auto", "none")):
            usual = USUALLY.match(text)
            text = text[usual.end() :] if usual else text
            for left, sign, right in parse_relations(text, [*encoding.names, *derived], KEY):
                relation = Relation(left.replaced(derived), sign, right.replaced(derived))
                check_numbers([*relation.left.names, *relation.right.names], encoding, KEY, text)
                relations.append((relation, bool(usual)))
        return cls(tuple(dict.fromkeys(relations)), "auto" in words)

    def on(self, rows: np.ndarray, encoding: Encoding) -> list[Constraint]:
        """The constraints, with the tolerance that these rows need."""
        found: list[Constraint] = []
        for relation, usual in self.relations:
            found.append(read(relation, usual, rows, encoding.owners.tolist(), found))
        return found


AUTO = Declared()


def read(
    relation: Relation,
    usual: bool,
    rows: np.ndarray,
    names: list[str],
    earlier: Sequence[Constraint] = (),
) -> Constraint:
    """The constraint on these rows. An input that stands alone on one side of an equality that is
    not linear is its subject, unless it is constant or `earlier` ones need it otherwise."""
    found = replace(Constraint.of(relation, names, rows), usual=usual)
    sides = [(relation.left, relation.right), (relation.right, relation.left)]
    for alone, other in sides if found.is_equality and not found.is_linear else ():
        if alone.kind == "name" and len(np.unique(rows[:, place := found.places[alone.name]])) > 1:
            taken = {each.subject for each in earlier}
            if place not in taken | needed((found.places[name] for name in other.names), earlier):
                return replace(found, left=alone, right=other, subject=place).fitted(rows)
    return found.fitted(rows)


def read_found(
    text: str, rows: np.ndarray, names: list[str], earlier: Sequence[Constraint] = ()
) -> Constraint:
    """An equality that annlab found. It is only usual if some row breaks it."""
    (relation,) = parse_relations(text, names, KEY)
    firm = read(relation, False, rows, names, earlier)
    return firm if firm.holds(rows).all() else read(relation, True, rows, names, earlier)


def needed(places: Iterable[int], constraints: Sequence[Constraint]) -> set[int]:
    """These places, and those from which the constraints compute them."""
    found = set(places)
    for each in [each for each in constraints if each.subject is not None] * len(constraints):
        found |= set(each.places.values()) if each.subject in found else set()
    return found


def texts_of(constraints: Sequence[Constraint]) -> list[str]:
    """The setting that gives these constraints. Two ends of a range are one entry."""
    texts: list[str] = []
    for last, each in zip([None, *constraints], constraints):
        alike = last and (last.right, last.sign, last.usual) == (each.left, each.sign, each.usual)
        if alike and each.left.names and not each.is_equality:
            texts[-1] += f" {each.sign} {each.right}"
        else:
            texts.append(f"{'usually ' * each.usual}{each}")
    return texts


def in_brief(texts: Sequence[str]) -> str:
    """For a sentence: the entries that can be read at a glance, and a count of the others."""
    said = [text for text in texts if len(text) <= LONGEST_SAID][:MOST_SAID]
    if not said:
        return counted(len(texts), "long constraint")
    more = len(texts) - len(said)
    return "; ".join(said) + f"; and {counted(more, 'more constraint')}" * bool(more)


def argument_of(texts: Sequence[str]) -> str:
    """What to type for these entries. One is quoted only if a name in it would end it early."""
    items = [
        in_quotes(text)
        if re.search(r"""[,'"\[\]{}]""", text) or text.count("(") != text.count(")")
        else text
        for text in texts
    ]
    return typed(f"{KEY}=[{', '.join(items)}]")


def weighted_sum(terms: Iterable[tuple[float, str]], digits: int) -> str:
    """Such as `2 * a - b + 5`, from weights and names. The constant has no name."""
    text = ""
    for weight, name in (term for term in terms if term[0]):
        number = f"{abs(weight):.{digits}g}"
        term = f"{number} * {quoted(name)}".removeprefix("1 * ") if name else number
        text += f" {'-' if weight < 0 else '+'} {term}"
    return text.removeprefix(" + ").strip() or "0"
