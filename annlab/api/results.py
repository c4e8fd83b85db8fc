"""The methods that a fitted `Regressor` shares with what `annlab.load` returns.

Each imports what it needs when it is called, so that a program that only predicts starts quickly.
"""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from annlab.api.exporting import write_export
from annlab.api.runs import run_for
from annlab.api.saving import replace_run
from annlab.io.outputs import output_file
from annlab.model.file import model_of
from annlab.settings.errors import UserError
from annlab.settings.exchange import ExportSettings
from annlab.settings.runs import ANSWERS, MODEL, protect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from annlab.api.trained import TrainedModel
    from annlab.report.summary import Summary

Place = str | os.PathLike[str]


class Results:
    """Where a method takes them:

    `table` is other rows with measured targets, on which to score and explain the model.
    `optimum` is what `annlab.design.optimize` returned, to be drawn too.
    `**explain` are the settings `explain.*`: methods, at, surfaces, formats and extras.
    """

    @property
    def _trained(self) -> "TrainedModel":
        model: Any = model_of(self)
        return model

    def summary(self, table: Any = None) -> "Summary":
        """What `annlab train` prints: the data, the model, its scores and the cautions."""
        from annlab.report.summary import of_model, of_run

        if table is None and not self._trained.has_rows:
            return of_model(self._trained)
        return of_run(run_for(self._trained, table))

    def plot(
        self,
        name: str = "regression",
        target: str | None = None,
        *,
        table: Any = None,
        optimum: pd.DataFrame | None = None,
        **explain: Any,
    ) -> "Figure":
        """A figure of the report, by its name there. Of several targets, the first unless named."""
        from annlab.report.catalogue import Catalogue

        if table is None and optimum is None and not explain:
            return self._trained.catalogue.figure(name, target)
        return Catalogue(run_for(self._trained, table, optimum, explain)).figure(name, target)

    def plot_curves(
        self,
        conditions: Any,
        along: str,
        span: Any = None,
        points: int = 101,
        level: float = 0.95,
    ) -> "Figure":
        """The curves of `annlab.explain.curves`, with any measured points in the `conditions`."""
        from annlab.report.catalogue import finished
        from annlab.report.figures.curves import curves_for

        model = self._trained
        return finished(lambda: curves_for(model, conditions, along, span, points, level), model)

    def save(self, folder: Place, overwrite: bool = False) -> Path:
        """A run's folder, for `annlab.load` and every verb. `overwrite` replaces another run."""
        model, path = self._trained, Path(folder).expanduser()
        if not model.is_stored_in(path):
            replace_run(model.run_ if model.has_rows else model, path, overwrite)
        return path

    def report(
        self,
        path: Place,
        *,
        table: Any = None,
        optimum: pd.DataFrame | None = None,
        overwrite: bool = False,
        **explain: Any,
    ) -> Path:
        """Write the page to a `.html` file, or to a folder with its figures. Returns the page."""
        from annlab.report.folder import PAGE
        from annlab.report.write import compose, page_of, write_report

        model, path = self._trained, Path(path).expanduser()
        alone = path.suffix.lower() in (".html", ".htm")
        page = path if alone else path / PAGE
        if not alone and (path.is_file() or (path.suffix[1:].isalpha() and not path.is_dir())):
            raise UserError(
                f"A report is a .html file or a folder, not {path.name}. Try {path.stem}.html, or "
                f'for Word, export("{path.stem}.docx").'
            )
        at_home = page.name == PAGE and model.is_stored_in(page.parent) and table is None
        if not (alone or at_home) and (path / MODEL).exists():
            raise UserError(f"{path} holds other results, which would be lost. Name a new folder.")
        kept = page.parent / ANSWERS  # `annlab optimize` may have added to it since the fit
        answers = kept.read_text("utf-8", "replace") if at_home and kept.is_file() else None
        run = run_for(model, table, optimum, explain, answers)
        if alone and not at_home:
            save = output_file(page, overwrite, model.origin)
            save(page_of(run, compose(run)).encode())
        else:
            protect([page], model.origin, None, report=at_home)
            beside = {ANSWERS: run.answers.encode()} if at_home and optimum is not None else {}
            write_report(run, page.parent, None, overwrite, beside)
        return page

    def export(
        self,
        path: Place,
        format: str | None = None,
        *,
        hidden: int | None = None,
        table: Any = None,
        optimum: pd.DataFrame | None = None,
        overwrite: bool = False,
        **explain: Any,
    ) -> Path:
        """As `annlab export`, in the `format` that the suffix names. Returns the file.

        For Word, `table` holds confirmation runs. What the command would print is a warning.
        """
        settings = ExportSettings(self._trained.origin, format, os.fspath(path), hidden, overwrite)
        for note in write_export(self._trained, settings, table, optimum, explain):
            warnings.warn(note, stacklevel=2)
        return settings.destination()[1]

    def _repr_html_(self) -> str | None:
        return self.summary()._repr_html_()
