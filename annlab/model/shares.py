"""Each network's share in the average, from how well it predicts rows that were left out."""

import numpy as np

BETWEEN_KINDS = 8  # a kind with 10% more error gets half the share
WITHIN_KIND = 2
NEGLIGIBLE = 0.02  # the least useful networks are dropped, up to this much share in all


def shares_of(
    errors: list[np.ndarray], leverages: list[np.ndarray], count: int | None = None
) -> list[np.ndarray]:
    """For each kind, its members' shares (members,). They sum to 1; `count` of them are not zero.

    `errors` are each kind's leave-one-out errors (members, values), and `leverages` its members'
    mean leverage. Those errors come from a linearised network and flatter a flexible one, so they
    are inflated by 1 / (1 - leverage). Absolute errors keep one odd row from deciding.
    """

    def loss(error: np.ndarray, leverage: np.ndarray) -> np.ndarray:
        size = np.nan_to_num(np.abs(error).mean(axis=-1), nan=1e30, posinf=1e30)
        return np.maximum(size, 1e-12) / np.maximum(1 - leverage, 1e-3)

    def by_inverse(losses: np.ndarray, power: float) -> np.ndarray:
        merits = (losses.min() / losses) ** power + 1e-100
        return merits / merits.sum()

    within = [by_inverse(loss(e, h), WITHIN_KIND) for e, h in zip(errors, leverages)]
    losses = [loss(w @ e, w @ h) for w, e, h in zip(within, errors, leverages)]
    between = by_inverse(np.array(losses), BETWEEN_KINDS)
    shares = np.concatenate([kind * members for kind, members in zip(between, within)])

    rising = np.argsort(shares, kind="stable")
    dropped = rising[:-count] if count else rising[np.cumsum(shares[rising]) < NEGLIGIBLE]
    shares[dropped] = 0
    return np.split(shares / shares.sum(), np.cumsum([len(e) for e in errors])[:-1])
