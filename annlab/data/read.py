"""Files become tables."""

from pathlib import Path

import pandas as pd

from annlab.settings.errors import UserError


def read_table(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    """The table in a file, with numbers as numbers and text as text."""
    path = Path(path)
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return pd.read_excel(path, sheet_name=sheet or 0, engine="calamine")
    return pd.read_csv(path, keep_default_na=False, na_values=[""], float_precision="round_trip")
