"""A finished model and a table of measurements become a run, which can be reported."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.blanks import blanks_among
from annlab.data.conform import conform, in_units
from annlab.data.dataset import Dataset
from annlab.data.encoding import Input
from annlab.data.groups import find_groups
from annlab.data.inputs import identifiers_among
from annlab.data.sources import rows_of_frame
from annlab.data.usable import measured_rows
from annlab.explain.tables import check_scaled
from annlab.io.columns import match_each
from annlab.io.rows import Rows
from annlab.io.wording import listed
from annlab.model.metrics import Metrics
from annlab.model.model import Model
from annlab.model.run import Fold, Predictions, Run
from annlab.settings.errors import UserError
from annlab.settings.training import Settings
from annlab.validation.scores import score


def run_on(model: Model, rows: Rows, settings: Settings) -> Run:
    """All rows are test rows. Those that the model cannot predict are left out, with a note."""
    check_scaled(model)
    dataset = _dataset(model, rows)
    features, everything = model.encoding.encode(dataset.coded), np.arange(len(dataset.x))
    found = Predictions(*model.interval(features))
    scores = {
        target: {"test": score(dataset.y[target].to_numpy(), predicted)}
        for target, predicted in zip(model.targets, found.predicted.T)
    }
    findings = [
        f"The model was not trained on {rows.source} here. Its scores and permutation importances "
        "are those of unseen rows only if these rows played no part in its training."
    ]
    if alike := _too_alike(model, dataset, found):
        findings.append(
            f"These rows cover too little of the range of {listed(alike)} for R or R² to mean "
            "anything, as runs that confirm one setting do. Judge them by errors and intervals."
        )
    if len(dataset.x.drop_duplicates()) == 1:  # no input varies, so none can be ranked
        methods = [name for name in settings.explain.chosen if name in ("profiles", "surfaces")]
        settings = replace(settings, explain=replace(settings.explain, methods=methods))
    for target in alike:
        scores[target]["test"] |= {"r": None, "r2": None}
    if model.domain is not None and (outside := (~model.in_domain(features)).sum()):
        findings.append(f"{outside:,} of the {len(features):,} rows are unlike its training rows.")
    metrics: Metrics = {
        "format": 1,
        "headline": "test",
        "simulated": model.simulated,
        "source": dataset.source,
        "split": "none",
        "grouping": dataset.grouping.description,
        "targets": scores,
        "baselines": {},
        "interrupted": False,
        "model": {
            "description": model.describe(),
            "networks": sum(len(ensemble.weights) for ensemble in model.ensembles),
            "weights": sum(ensemble.weights.size for ensemble in model.ensembles),
        },
    }
    if model.simulated:
        findings.append("The model was trained on simulated data.")
    return Run(
        settings=settings,
        dataset=dataset,
        model=model,
        split="none",
        subsets=np.full(len(everything), "test"),
        folds=[Fold(model, everything[:0], everything)],
        predictions={"test": found},
        metrics=metrics,
        findings=findings,
    )


def run_on_table(model: Model, table: Any) -> Run:
    """`run_on`, for a caller's DataFrame or list of dicts."""
    frame = model.table(table).rename(columns=str)
    rows = replace(rows_of_frame(frame, "the table", first=1), units=frame.attrs.get("units", {}))
    return run_on(model, rows, Settings())


def _too_alike(model: Model, dataset: Dataset, found: Predictions) -> list[str]:
    """The targets that these rows cannot give an R².

    It compares the errors with the rows' own spread. Where that is mostly noise, and little of
    what the model spans, even the true function scores below zero.
    """
    if len(dataset.x.drop_duplicates()) == 1:
        return list(model.targets)
    if model.domain is None:
        return []
    noise = np.mean(found.upper - found.lower, axis=0) / 2
    whole = model.evaluate(model.domain.anchors).std(axis=0)
    spread = np.maximum(found.predicted.std(axis=0), dataset.y.std(ddof=0).to_numpy())
    return [t for t, narrow in zip(model.targets, spread < np.minimum(noise, whole / 2)) if narrow]


def _dataset(model: Model, rows: Rows) -> Dataset:
    table, names = rows.table, [*model.encoding.names, *model.targets]
    try:
        found = match_each(names, table.columns)
    except UserError as error:
        raise UserError(
            f"{rows.source} needs the model's inputs and target: {', '.join(names)}. {error}"
        ) from None
    targets = [Input(name, unit=model.target_units.get(name)) for name in model.targets]
    named = in_units(rows, dict(zip(names, found)), [*model.encoding.inputs, *targets])
    y, chosen, notes = measured_rows(named, list(model.targets))
    x, reasons = conform(named.frame, model.encoding)
    reasons = np.where(reasons == "", model.undefined(model.encoding.encode(x)), reasons)
    for reason in pd.unique(reasons[chosen & (reasons != "")])[:20]:
        notes.append(f"Left out {rows.listing(chosen & (reasons == reason))}: {reason}.")
    chosen &= reasons == ""
    if chosen.sum() < 2:
        raise UserError(f"{rows.source} needs two or more rows to explain. {' '.join(notes[:3])}")
    others = table.loc[chosen].drop(columns=found)
    identifiers = others[identifiers_among(others, x[chosen])]
    inputs, blanks = blanks_among(x[chosen], model.encoding, model.expansion.filling)
    return Dataset(
        table=table,
        x=inputs,
        blanks=blanks,
        y=y[chosen],
        grouping=find_groups(x[chosen], identifiers),
        bounds=dict(zip(model.targets, map(tuple, model.bounds.T.tolist()))),
        row_numbers=rows.numbers[chosen],
        source=rows.source,
        notes=[*rows.notes, *notes],
    )
