"""New rows take the form of a model's inputs."""

import numpy as np
import pandas as pd

from annlab.data.columns import match_column
from annlab.data.encoding import Encoding


def conform(table: pd.DataFrame, encoding: Encoding) -> tuple[pd.DataFrame, np.ndarray]:
    """The model's inputs for every row, and why a row has no prediction ("" if it has one)."""
    reasons = np.full(len(table), "", object)
    columns = {}
    for wanted in encoding.inputs:
        column = table[match_column(wanted.name, table.columns)]
        if wanted.levels:
            column = column.astype(str).where(column.astype(str).isin(wanted.levels))
        else:
            column = pd.to_numeric(column, errors="coerce").astype(float)
        reasons[column.isna().to_numpy()] = f"{wanted.name} is empty or unknown"
        columns[wanted.name] = column
    return pd.DataFrame(columns), reasons
