"""What a multiple linear regression says about the table itself."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.tables import measured_rows
from annlab.model.model import Model

INTERCEPT = "(intercept)"


def regression(model: Model, table: pd.DataFrame, groups: Any = None) -> pd.DataFrame:
    """The least-squares plane through the table, with a row for the intercept and each input.

    Columns `target, input, coefficient, standard_error, df, f, p`. A category, a set of fractions
    or a set of joint inputs has one F test with `df` degrees of freedom, and a coefficient only if
    that is 1. `p` takes the rows as independent, as a spreadsheet does. With `groups` (a label for
    each row), `p_grouped` allows for rows of one experiment erring together. What the rows cannot
    determine is NaN.
    """
    features, y, usable = measured_rows(model, table)
    moves = Moves.of(model, features, near=False)
    terms = {factor.name: factor.regressors[bool(factor.levels) :] for factor in moves.factors}
    for indices in moves.mixtures:
        names = [moves.input_at[place] for place in indices]
        terms = {
            (" & ".join(names) if name in names else name): (
                list(indices[:-1]) if name in names else columns
            )
            for name, columns in terms.items()
        }
    codes = None if groups is None else pd.factorize(np.asarray(groups)[usable])[0]
    x = features[:, [place for columns in terms.values() for place in columns]]
    owners = np.repeat([INTERCEPT, *terms], [1, *map(len, terms.values())])
    blocks = []
    for target, measured in zip(model.targets, y.T):
        known = ~np.isnan(measured)
        if known.any():
            found = _tests(
                x[known], measured[known], owners, None if codes is None else codes[known]
            )
            blocks += [{"target": target} | record for record in found]
    columns = ["target", "input", "coefficient", "standard_error", "df", "f", "p"]
    return pd.DataFrame(blocks, columns=columns + ["p_grouped"] * (groups is not None))


def _tests(
    x: np.ndarray, y: np.ndarray, owners: np.ndarray, groups: np.ndarray | None
) -> list[dict[str, Any]]:
    """Wald tests from the singular values of the standardised design, which may lack full rank."""
    from scipy.special import fdtrc

    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    rank = int((singular > 1e-9 * singular[0]).sum())
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    # The user's coefficients are `units @` those of the design.
    units = np.diag(np.append(1, 1 / spread))
    units[0, 1:] = -centre / spread
    projected = left.T @ y
    residuals, spare = y - left @ projected, len(y) - rank
    noise = residuals @ residuals / spare if spare else np.nan
    if groups is not None:
        scores = pd.DataFrame(left * residuals[:, None]).groupby(groups).sum().to_numpy()
        count = len(scores)

    records = []
    for name in dict.fromkeys(owners.tolist()):
        asked = units[owners == name]
        record: dict[str, Any] = {"input": name, "df": 0}
        tested = _determined(asked, right)
        if df := len(tested):
            mapping = tested @ right.T / singular
            basis = np.linalg.qr(mapping.T)[0]
            effect = projected @ basis
            with np.errstate(all="ignore"):
                f = effect @ effect / df / noise
            record |= {"df": df, "f": f, "p": fdtrc(df, spare, f)}
            if len(asked) == 1:
                row = asked[0] @ right.T / singular
                error = np.sqrt(noise * row @ row)
                record |= {"coefficient": row @ projected, "standard_error": error}
            if groups is not None and spare and count > df + 1:
                root = scores @ basis
                covariance = root.T @ root * count / (count - 1) * (len(y) - 1) / spare
                if np.linalg.eigvalsh(covariance)[0] > 1e-9 * noise:
                    wald = effect @ np.linalg.solve(covariance, effect) / df
                    record["p_grouped"] = fdtrc(df, count - 1, wald)
        records.append(record)
    return records


def _determined(asked: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The combinations of the `asked` coefficients that the rows determine, one a row."""
    asked = asked[asked.any(axis=1)]
    if not len(asked):
        return asked
    asked = asked / np.linalg.norm(asked, axis=1, keepdims=True)
    combinations, open_part, _ = np.linalg.svd(asked - asked @ right.T @ right, full_matrices=False)
    return combinations[:, open_part < 1e-6].T @ asked
