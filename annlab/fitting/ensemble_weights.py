"""Each network's share in the average, from how well it predicts rows that were left out."""

import numpy as np

BETWEEN_CANDIDATES = 6  # a kind with 12% more error gets half the share
WITHIN_CANDIDATE = 2
# Leave-one-out errors come from a linearised network, which flatters a flexible one. They grow by
# this many times its mean leverage: much to rank kinds, less where a test adds caution of its own.
RANKING_CHARGE, TESTING_CHARGE = 3, 1
PROOF = (0.25, 1.75)  # standard errors by which the mixture beats a plane, as it takes over from it
INTERPOLATING = 0.9999  # a mean leverage
NEGLIGIBLE = 0.02  # the least useful networks are dropped, up to this much share in all


def trusted(errors: list[np.ndarray], leverages: list[np.ndarray]) -> list[np.ndarray]:
    """The leave-one-out errors, with a stand-in for those of networks that pass through every row.

    Theirs are 0 / 0, tiny or huge by chance, though on a wide table such networks are often good.
    They get those of the best other network.
    """
    joined, void = np.concatenate(errors), np.concatenate(leverages) > INTERPOLATING
    if not void.all():
        losses = np.nan_to_num(np.abs(joined[~void]).mean(axis=1), nan=np.inf)
        joined[void] = joined[~void][losses.argmin()]
    return np.split(joined, np.cumsum([len(e) for e in errors])[:-1])


def ensemble_weights(
    errors: list[np.ndarray],
    leverages: list[np.ndarray],
    plane: int | None = None,
    count: int | None = None,
) -> list[np.ndarray]:
    """For each kind, its members' shares (members,). They sum to 1; `count` of them are not zero.

    `errors` are each kind's leave-one-out errors (members, values), and `leverages` its members'
    mean leverage. The kind at `plane` is nearly linear, and keeps the benefit of the doubt.
    """
    errors = [np.clip(np.nan_to_num(e, nan=1e30), -1e30, 1e30) for e in errors]
    within = [_by_inverse(_losses(e, h), WITHIN_CANDIDATE) for e, h in zip(errors, leverages)]
    error = np.array([w @ e for w, e in zip(within, errors)])
    leverage = np.array([w @ h for w, h in zip(within, leverages)])
    between = _by_inverse(_losses(error, leverage), BETWEEN_CANDIDATES)
    if plane is not None:
        gains = _losses(error[plane], leverage[plane], TESTING_CHARGE)
        gains -= _losses(between @ error, between @ leverage, TESTING_CHARGE)
        proof = gains.mean() * len(gains) ** 0.5 / (gains.std() + 1e-300)
        between *= (trust := np.interp(proof, PROOF, (1e-3, 1)))
        between[plane] += 1 - trust
    shares = np.concatenate([candidate * members for candidate, members in zip(between, within)])

    rising = np.argsort(shares, kind="stable")
    dropped = rising[:-count] if count else rising[np.cumsum(shares[rising]) < NEGLIGIBLE]
    shares[dropped] = 0
    return np.split(shares / shares.sum(), np.cumsum([len(e) for e in errors])[:-1])


def _losses(
    errors: np.ndarray, leverages: np.ndarray, charge: float = RANKING_CHARGE
) -> np.ndarray:
    """Absolute errors, so that one odd row does not decide."""
    return np.abs(errors) * (1 + charge * np.asarray(leverages)[..., None])


def _by_inverse(losses: np.ndarray, power: float) -> np.ndarray:
    means = np.maximum(losses.mean(axis=1), 1e-12)
    merits = (means.min() / means) ** power + 1e-100
    return merits / merits.sum()
