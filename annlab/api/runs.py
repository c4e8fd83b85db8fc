"""The run that a caller wants shown: a model's own, or with other rows, settings or an optimum."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from annlab.model.file import run_of
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.settings.errors import unknown
from annlab.settings.explain import ExplainSettings


def run_for(
    model: Model,
    table: Any,
    optimum: Any = None,
    explain: Mapping[str, Any] | None = None,
    answers: str | None = None,
) -> Run:
    """`answers` stand in for the run's own, before the `optimum` joins them."""
    from annlab.explain.new_rows import run_on_table
    from annlab.explain.surfaces import check_settings

    keys = [each.name for each in fields(ExplainSettings)]
    if others := [key for key in explain or () if key not in keys]:
        raise unknown("keyword", others[0], keys)
    run = run_of(model) if table is None else run_on_table(model, table)
    run = replace(run, answers=answers or run.answers)
    if explain:
        check_settings(changed := replace(run.settings.explain, **explain), model.encoding)
        run = replace(run, settings=replace(run.settings, explain=changed))
    if optimum is not None:
        from annlab.report.optimum import with_answer

        run = replace(run, answers=with_answer(run.answers, model, optimum))
    return run
