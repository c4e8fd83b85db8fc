"""Of very many inputs, only those that move the prediction most are explained in full.

Shuffling or varying each input in turn takes time in the square of their number. One backward pass
gives the slopes of all, so those choose.
"""

import numpy as np

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import pad_terms
from annlab.explain.study import Study
from annlab.explain.tables import sample, shares
from annlab.model.model import Model

MOST_IN_FULL = 100  # factors, up to which all are explained
LEADING = 50  # of more, so many are
ROWS = 200


def leading(model: Model, moves: Moves, features: np.ndarray) -> Moves:
    """The moves of the factors with the largest PaD shares, for any of the targets."""
    if len(moves.factors) <= MOST_IN_FULL:
        return moves
    squares = pad_terms(model, moves, features[sample(len(features), ROWS)])[:, 1].mean(axis=0)
    order = np.argsort(-shares(squares).max(axis=1), kind="stable")
    return moves.only([moves.factors[index].name for index in order[:LEADING]])


def leading_of(study: Study) -> Moves:
    """For `study.once`."""
    return leading(study.model, study.moves, study.features)


def leading_note(moves: Moves) -> str:
    """What a reader must know of these moves; empty if they leave nothing out."""
    kept, rest = (sum(len(f.inputs) for f in part) for part in (moves.factors, moves.rest))
    return (
        f"Of the {kept + rest:,} inputs, only the {kept} with the largest PaD shares have "
        "permutation importances, Shapley values, profiles and interactions."
    ) * bool(rest)
