"""Which terms the runs can tell apart.

In a regular fraction, aliased terms are one and the same column, and the first stands for them all.
In a screening design they overlap in part. Whichever were kept would be an arbitrary few that take
up the others' effects, so the model falls back to a lower order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annlab.surface.terms import Term, curvature, model_matrix, owners

# The second-order terms that are tried, in turn.
ORDERS = (("product", "by category", "square"), ("product", "square"), ("square",), ())
TRACE = 0.02  # a standardised coefficient that only shows the rounding of the levels


@dataclass(frozen=True)
class Estimable:
    terms: list[Term]
    aliases: dict[str, list[str]]  # for a term, the others whose effects it holds as well
    omitted: list[str]  # the rest of those that cannot be estimated


@dataclass(frozen=True)
class Runs:
    coded: np.ndarray  # (rows, variables)
    tolerance: float  # a column is aliased if the others leave less than this share of its variance

    def independent(self, terms: Sequence[Term]) -> Estimable:
        """Each column that those before it do not determine, by Cholesky's factorisation."""
        matrix, owner = model_matrix(terms, self.coded)[:, 1:], owners(terms)[1:]
        matrix -= matrix.mean(axis=0)
        norms = np.linalg.norm(matrix, axis=0)
        matrix /= np.where(norms > 1e-9, norms, np.inf)
        gram = matrix.T @ matrix
        factor, left = np.zeros((0, len(gram))), gram.diagonal().copy()
        kept = np.zeros(len(gram), bool)
        for place in range(len(gram)):
            if left[place] > self.tolerance:
                row = (gram[place] - factor[:, place] @ factor) / np.sqrt(left[place])
                factor, left, kept[place] = np.vstack([factor, row]), left - row**2, True
        parts = np.abs(np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])) > TRACE

        found = Estimable([], {}, [])
        for index, term in enumerate(terms):
            own = kept[owner == index]
            if own.any():
                columns = tuple(column for column, keep in zip(term.columns, own) if keep)
                found.terms.append(replace(term, columns=columns))
            elif len(hosts := {*owner[kept][parts[:, owner == index].any(axis=1)]}) == 1:
                found.aliases.setdefault(terms[hosts.pop()].name, []).append(term.name)
            else:
                found.omitted.append(term.name)
        return found

    def estimable(self, first: Sequence[Term], second: Sequence[Term]) -> Estimable:
        """The fullest model that the runs bear. The `first` terms are independent."""
        points = len(np.unique(self.coded, axis=0))
        whole = self.independent([*first, *second])
        for kinds in ORDERS:
            asked = [term for term in second if term.kind in kinds]
            found = whole if len(asked) == len(second) else self.independent([*first, *asked])
            size = len(owners(found.terms))
            if found.omitted:  # then only if there were points enough for them all
                borne = (
                    size + sum(len(t.columns) for t in asked if t.name in found.omitted) < points
                )
            else:  # a lower order is no use without an error to test it against
                borne = found is whole or size < len(self.coded)
            if borne:
                break
        names = {term.name for term in found.terms}
        aliases = {k: v for k, v in whole.aliases.items() if k in names} | found.aliases
        names = names.union(*aliases.values())
        omitted = [term.name for term in second if term.name not in names]
        return _with_curvature(Estimable(found.terms, aliases, omitted), second)


def _with_curvature(found: Estimable, second: Sequence[Term]) -> Estimable:
    """Squares that are aliases of each other become one term."""
    squares = {term.name: term for term in second if term.kind == "square"}
    for place, term in enumerate(found.terms):
        if term.kind == "square" and (others := found.aliases.get(term.name)):
            chain = [term, *(squares[name] for name in others if name in squares)]
            if chain[1:]:
                found.terms[place] = curvature(chain)
                found.aliases["curvature"] = [term.name, *found.aliases.pop(term.name)]
                break
    return found
