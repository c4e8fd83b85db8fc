"""Each member's weight in the average, from how well it predicts rows that were left out."""

import numpy as np

from annlab.fitting.samples import Samples
from annlab.nn.family import Basis, Family
from annlab.nn.polynomial import Quadratic

# A weight goes as the error to minus this power. At 6, 12% more error gets half the weight.
WITHIN_CANDIDATE, BETWEEN_CANDIDATES, BETWEEN_FAMILIES = 2, 6, 3
# Leave-one-out errors come from a linearised model, which flatters a flexible one. They grow by
# this many times its mean leverage: much to rank candidates, less in a test, which is cautious.
RANKING_CHARGE, TESTING_CHARGE, FAMILY_CHARGE = 3, 1, 0.3
PROOF = (0.25, 1.75)  # standard errors by which a mixture beats a simple model, as it takes over
ON_DESIGNS = 0.3  # of the charges, since their runs lie at the edges and are the hardest to predict
ON_GROUPS = 0.4  # of those powers between models, since errors on a few groups are much in doubt
SPARE = 0.2  # of the rows: as networks leave fewer to spare, their errors are doubted in proportion
INTERPOLATING, SATURATED = 0.9999, 0.95  # mean leverages
NEGLIGIBLE = 0.02  # the least useful members are dropped, up to this much weight in all
TRACE = 1e-3  # the least weight of a family that stays, so that it can be scored and explained


def trusted(errors: list[np.ndarray], leverages: list[np.ndarray]) -> list[np.ndarray]:
    """The leave-one-out errors, with a stand-in for those of members that pass through every row.

    Theirs are 0 / 0, tiny or huge by chance, though on a wide table such networks are often good.
    They get those of the best other member.
    """
    joined, void = np.concatenate(errors), np.concatenate(leverages) > INTERPOLATING
    if not void.all():
        losses = np.nan_to_num(np.abs(joined[~void]).mean(axis=1), nan=np.inf)
        joined[void] = joined[~void][losses.argmin()]
    joined = np.nan_to_num(joined, nan=1e30).clip(-1e30, 1e30)
    return np.split(joined, np.cumsum([len(e) for e in errors])[:-1])


def ensemble_weights(
    errors: list[np.ndarray],
    leverages: list[np.ndarray],
    plane: int | None = None,
    count: int | None = None,
    grouped: bool = False,
) -> list[np.ndarray]:
    """For each candidate of one family, its members' weights. They sum to 1; `count` are not zero.

    `errors` are each candidate's held-out errors (members, values), and `leverages` its members'
    mean leverage. The candidate at `plane` is nearly linear, and stays until it is proved worse.
    """
    within = [_by_inverse(_losses(e, h), WITHIN_CANDIDATE) for e, h in zip(errors, leverages)]
    error = np.array([w @ e for w, e in zip(within, errors)])
    leverage = np.array([w @ h for w, h in zip(within, leverages)])
    between = _by_inverse(_losses(error, leverage), BETWEEN_CANDIDATES * ON_GROUPS**grouped)
    if plane is not None:
        between = _favouring(plane, between, error, TESTING_CHARGE * leverage)
    weights = np.concatenate([candidate * members for candidate, members in zip(between, within)])

    rising = np.argsort(weights, kind="stable")
    dropped = rising[:-count] if count else rising[np.cumsum(weights[rising]) < NEGLIGIBLE]
    weights[dropped] = 0
    return np.split(weights / weights.sum(), np.cumsum([len(e) for e in errors])[:-1])


def family_weights(
    families: list[type[Family]],
    errors: np.ndarray,
    leverages: np.ndarray,
    rows: Samples,
    plane: float,
) -> np.ndarray:
    """(families,) from each one's held-out errors (families, values) and mean leverage.

    A design was laid out for the quadratic, so there that stays until it is proved worse. Its runs
    cannot tell a dome from a spike at the centre. So a quadratic that halves the mean error of a
    `plane` is tested by its noise, without the error of its own coefficients.
    """
    quadratic = np.array([issubclass(each, Quadratic) and len(families) > 1 for each in families])
    losses, grouped = _losses(errors, leverages, FAMILY_CHARGE), rows.groups is not None
    exact = np.array([issubclass(each, Basis) for each in families])
    if exact.any() and not (rows.designed or grouped):
        losses[~exact] *= (SPARE / (1 - leverages[~exact]).clip(0.01, SPARE))[:, None]
    weights = _by_inverse(losses, BETWEEN_FAMILIES * ON_GROUPS**grouped)
    weights *= [each.prior_weights[grouped] for each in families]
    weights[quadratic & (leverages >= SATURATED)] = 0
    weights /= weights.sum()
    if rows.designed and weights[quadratic].any():
        dome = quadratic & (np.abs(errors).mean(axis=1) < plane / 2)
        charges = np.where(
            dome, np.sqrt(1 - leverages) - 1, TESTING_CHARGE * leverages * dome.any()
        )
        weights = _favouring(int(quadratic.argmax()), weights, errors, charges)
    weights = np.where(quadratic, weights * (weights > NEGLIGIBLE), weights.clip(TRACE))
    return weights / weights.sum()


def plane_weight(plane: np.ndarray, others: np.ndarray) -> float:
    """A plane's own weight, from its errors and the other families' (families, values).

    It stays until one of them is better by more than so few values would show by chance.
    """
    gain = np.abs(plane).mean() / max(np.abs(others).mean(axis=1).min(), 1e-300) - 1
    return float(np.interp(gain * len(plane) ** 0.5, PROOF, (1 - TRACE, 0)))


def _favouring(
    simple: int, weights: np.ndarray, errors: np.ndarray, charges: np.ndarray
) -> np.ndarray:
    """The weights, moved to the `simple` model unless a paired test finds the mixture better."""
    gains = _losses(errors[simple], charges[simple], 1)
    gains -= _losses(weights @ errors, weights @ charges, 1)
    proof = gains.mean() * len(gains) ** 0.5 / (gains.std() + 1e-300)
    trust = np.interp(proof, PROOF, (1e-3, 1))
    return trust * weights + (1 - trust) * (np.arange(len(weights)) == simple)


def _losses(
    errors: np.ndarray, leverages: np.ndarray, charge: float = RANKING_CHARGE
) -> np.ndarray:
    """Absolute errors, so that one odd row does not decide."""
    return np.abs(errors) * (1 + charge * np.asarray(leverages)[..., None])


def _by_inverse(losses: np.ndarray, power: float) -> np.ndarray:
    means = np.maximum(losses.mean(axis=1), 1e-12)
    merits = (means.min() / means) ** power + 1e-100
    return merits / merits.sum()
