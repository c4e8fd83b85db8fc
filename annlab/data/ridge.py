"""Ridge regression, with the penalty that predicts left-out rows best."""

import numpy as np

PENALTIES = 10.0 ** np.arange(-10, 3.1, 0.5)  # per row, on standardised inputs


def ridge(
    terms: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None, plain_from: int = 0
) -> tuple[np.ndarray, np.ndarray, float]:
    """Leave-one-out errors, slopes and intercept of the ridge fit for which those are least.

    With terms = U S V', the fit is U F U'y for F = S^2 / (S^2 + penalty), and a row's leave-one-out
    residual is its residual / (1 - leverage), with the leverages from U^2 F (Allen, 1974). Each
    error is multiplied by the root of its row's share of the weight.
    """
    weights = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    centre, level = weights @ terms, weights @ y
    root = np.sqrt(weights)
    terms, y = (terms - centre) * root[:, None], (y - level) * root
    wide = terms.shape[1] > len(terms)
    variances, vectors = np.linalg.eigh(terms @ terms.T if wide else terms.T @ terms)
    # The rest are exact relations, as among one-hots.
    real = variances > 1e-12 * variances.max(initial=1e-12)
    variances, vectors = variances[real], vectors[:, real]
    basis = vectors if wide else terms @ (vectors / np.sqrt(variances))
    # No penalty with `plain_from` rows for each coefficient, unless a direction is only rounding.
    sound = len(y) >= plain_from * (len(variances) + 1) and (variances > 1e-4).all()
    penalties = np.zeros(1) if plain_from and sound else PENALTIES
    kept = variances[:, None] / (variances[:, None] + penalties)  # (directions, penalties)
    fitted = kept * (basis.T @ y)[:, None]
    spare = np.maximum(1 - weights[:, None] - basis**2 @ kept, 1e-13)
    errors = (y[:, None] - basis @ fitted) / spare
    best = int((errors**2).sum(axis=0).argmin())
    slopes = terms.T @ (basis @ (fitted[:, best] / variances))
    return errors[:, best], slopes, float(level - centre @ slopes)
