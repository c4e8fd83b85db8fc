"""Tables become files."""

from pathlib import Path

import pandas as pd

from annlab.data.atomic import write_file


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` as CSV."""
    write_file(path, table.to_csv(index=False))
