"""Each network's share in the average, from how well it predicts rows that were left out."""

import numpy as np

BETWEEN_KINDS = 8  # a kind with 10% more error gets half the share
WITHIN_KIND = 2
PROOF = 1.5  # standard errors by which the mixture must beat a plane to replace it wholly
NEGLIGIBLE = 0.02  # the least useful networks are dropped, up to this much share in all


def shares_of(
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
    within = [_by_inverse(_losses(e, h), WITHIN_KIND) for e, h in zip(errors, leverages)]
    error = np.array([w @ e for w, e in zip(within, errors)])
    leverage = np.array([w @ h for w, h in zip(within, leverages)])
    losses = _losses(error, leverage)
    between = _by_inverse(losses, BETWEEN_KINDS)
    if plane is not None:
        gains = losses[plane] - _losses(between @ error, between @ leverage)
        proof = gains.mean() * len(gains) ** 0.5 / (gains.std() + 1e-300)
        between *= (trust := np.clip(proof / PROOF, 1e-3, 1))
        between[plane] += 1 - trust
    shares = np.concatenate([kind * members for kind, members in zip(between, within)])

    rising = np.argsort(shares, kind="stable")
    dropped = rising[:-count] if count else rising[np.cumsum(shares[rising]) < NEGLIGIBLE]
    shares[dropped] = 0
    return np.split(shares / shares.sum(), np.cumsum([len(e) for e in errors])[:-1])


def _losses(errors: np.ndarray, leverages: np.ndarray) -> np.ndarray:
    """Absolute errors, so that one odd row does not decide, inflated by 1 / (1 - leverage).

    They come from a linearised network, which flatters a flexible one.
    """
    return np.abs(errors) / np.maximum(1 - np.asarray(leverages), 1e-3)[..., None]


def _by_inverse(losses: np.ndarray, power: float) -> np.ndarray:
    means = np.maximum(losses.mean(axis=1), 1e-12)
    merits = (means.min() / means) ** power + 1e-100
    return merits / merits.sum()
