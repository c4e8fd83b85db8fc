"""A second table, which is scored and never trained on."""

import pandas as pd

from annlab.data.builtin import Builtin
from annlab.data.conform import conform, in_units
from annlab.data.dataset import Dataset
from annlab.data.encoding import Input
from annlab.data.groups import find_groups
from annlab.data.roles import as_inputs
from annlab.data.sources import read_entry, rows_of_frame
from annlab.data.usable import complete_rows, measured_rows
from annlab.io.columns import likely_cause, match_each
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


def load_external(settings: DatasetSettings, builtin: Builtin | None, trained: Dataset) -> Dataset:
    """Further rows with the columns of `trained`. Those that it cannot predict are left out."""
    is_builtin = settings.external == "builtin"
    if not is_builtin:
        rows = read_entry(settings.external, columns=settings.columns, decimal=settings.decimal)
    elif builtin and builtin.external:
        rows = rows_of_frame(builtin.external(), f"{settings.name} (new points)")
    else:
        raise UserError(f"{trained.source} has no further rows. Name a file in dataset.external.")
    names, table = [*trained.x.columns, *trained.y.columns], rows.table
    try:
        found = match_each(names, table.columns)
    except UserError as error:
        cause = likely_cause(names, table)
        raise UserError(f"dataset.external ({rows.source}): {error}{cause}") from None
    encoding = trained.encoding
    targets = [Input(name, unit=trained.units.get(name, "")) for name in trained.y]
    rows = in_units(rows, dict(zip(names, found)), [*encoding.inputs, *targets])
    y, chosen, notes = measured_rows(rows, list(trained.y.columns))
    categories = [column.name for column in encoding.inputs if column.levels]
    x = as_inputs(rows, encoding.names, categories, chosen)
    x, chosen, lost = complete_rows(rows, x, chosen, settings.empty)
    x, reasons = conform(x, encoding)
    for reason in pd.unique(reasons[chosen & (reasons != "")]):
        lost.append(f"Left out {rows.listing(chosen & (reasons == reason))}: {reason}.")
    chosen = chosen & (reasons == "")
    if not chosen.any():
        raise UserError(f"No row of {rows.source} (dataset.external) can be scored. {lost[0]}")
    return Dataset(
        table=table,
        x=x[chosen],
        y=y[chosen],
        grouping=find_groups(x[chosen], table.loc[chosen, []], search=False),
        bounds=trained.bounds,
        row_numbers=rows.numbers[chosen],
        source=rows.source,
        simulated=is_builtin and trained.simulated,
        notes=[*rows.notes, *notes, *lost],
    )
