"""What a design can estimate, said before any run is made."""

import numpy as np
from scipy.stats import nct, t

from annlab.design.planning.existing import Earlier
from annlab.design.planning.region import Region
from annlab.design.planning.terms import Terms
from annlab.io.wording import counted
from annlab.settings.plan import MODELS

MOST_SHOWN = 8  # chains of aliases
LEVEL, POWER = 0.05, 0.8


def estimates(region: Region, earlier: Earlier, new: np.ndarray) -> list[str]:
    points = np.vstack([earlier.points, new])
    blocks = np.zeros(len(points), int)
    if earlier.blocks is not None:
        blocks[: len(earlier.blocks)] = earlier.blocks + 2
    fitted, lacking = None, None
    for terms in (Terms(region, model) for model in MODELS):
        matrix = np.vstack([earlier.rows(terms), terms(new)])
        size = len(terms) if len(terms) > 4 * len(points) else terms.orthonormal().shape[1]
        if size > len(points) or np.linalg.matrix_rank(matrix) < size:
            lacking = terms
            break
        if fitted is None or len(terms) > len(fitted[0]):
            fitted = terms, matrix
    if fitted is None:
        return ["It cannot estimate all the main effects. Add runs."]
    terms, matrix = fitted
    rows = matrix @ terms.orthonormal()
    size, shifts = rows.shape[1], len(np.unique(blocks)) - 1
    pure = len(points) - len(np.unique(np.column_stack([region.places(points), blocks]), axis=0))
    left = len(points) - size - shifts
    lines = [
        f"It can estimate {terms.description}: {counted(size, 'coefficient')}.",
        f"Degrees of freedom left: {max(left - pure, 0)} for lack of fit, {pure} for pure error.",
    ]
    if lacking is not None and region.equations:
        lines.append(f"It cannot estimate {lacking.description}.")
    elif lacking is not None:
        lines += _confounding(lacking, points) if lacking.model == "interactions" else []
        lines += _curvature(terms, points)
    if not pure:
        lines.append("No run is repeated, so lack of fit cannot be tested.")
        lines[-1] += " centre=3 adds repeats." * bool(region.numeric)
    error = np.sqrt(np.linalg.pinv(rows.T @ rows).trace())
    lines.append(f"A prediction's standard error is typically {error:.2f} times the noise's.")
    if left > 0 and not region.relations:
        lines += _detectable(terms, matrix, left)
    return lines


def _confounding(wanted: Terms, points: np.ndarray) -> list[str]:
    """Which effects the runs confuse, if they cannot estimate all the interactions."""
    matrix = wanted(points)
    centred = matrix - matrix.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(norms > 1e-9, norms, np.inf)
    alike = np.abs(unit.T @ unit)
    names = [wanted.name(owner) if owner else "" for owner in wanted.owners]
    lines = ["It cannot estimate all the two-factor interactions."]
    main = np.array([len(owner) == 1 for owner in wanted.owners])
    worst = alike[main][:, ~main].max()
    if worst < 1e-6:
        lines[0] += " None of them biases a main effect."
    elif worst < 1 - 1e-6:
        lines[0] += f" They can bias main effects, with correlations up to {worst:.2f}."
    chains = dict.fromkeys(tuple(np.flatnonzero(row > 1 - 1e-6)) for row in alike)
    aliases = [list(dict.fromkeys(names[column] for column in chain)) for chain in chains]
    shown = [" = ".join(each[:4]) + " = ..." * (len(each) > 4) for each in aliases if each[1:]]
    if shown:
        more = [f"and {len(shown) - MOST_SHOWN} more"] * (len(shown) > MOST_SHOWN)
        heading = "These effects are aliased, and cannot be told apart:"
        lines.append("\n  ".join([heading, *shown[:MOST_SHOWN], *more]))
    return lines


def _curvature(fitted: Terms, points: np.ndarray) -> list[str]:
    quadratic = Terms(fitted.region, "quadratic")
    matrix = quadratic(points)
    main = matrix[:, [len(owner) < 2 for owner in quadratic.owners]]
    squares = matrix[:, [len(set(owner)) < len(owner) for owner in quadratic.owners]]
    if not squares.size:
        return []
    if np.linalg.matrix_rank(both := np.hstack([main, squares])) == both.shape[1]:
        return ["It can estimate each factor's curvature only if most interactions are left out."]
    if np.linalg.matrix_rank(np.hstack([fitted(points), squares])) > len(fitted):
        return ["It shows whether the response is curved, but not in which factor."]
    return ["It cannot estimate curvature."]


def _detectable(terms: Terms, matrix: np.ndarray, freedom: int) -> list[str]:
    """The change from low to high that a t test finds in the least precise factor."""
    factors = terms.region.factors
    main = [len(o) == 1 and len(factors[o[0]].labels) < 3 for o in terms.owners]
    if not any(main):
        return []
    error = 2 * np.sqrt(np.linalg.pinv(matrix.T @ matrix).diagonal()[main].max())
    shifts = np.geomspace(2, 20, 500)
    shift = np.interp(POWER, nct.sf(t.isf(LEVEL / 2, freedom), freedom, shifts), shifts)
    return [
        f"A main effect of {shift * error:.2g} times the noise, from low to high, is found with "
        f"{POWER:.0%} power at p < {LEVEL}."
    ]
