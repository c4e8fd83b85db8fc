"""A model that knows its run, and the calls that give one."""

import os
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from annlab.api.results import Place, Results
from annlab.model import file
from annlab.model.archive import archive_bytes
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.settings.errors import UserError
from annlab.settings.exchange import ImportSettings
from annlab.settings.runs import DATA, MODEL, VALIDATION, folder_of

if TYPE_CHECKING:
    from annlab.report.catalogue import Catalogue


class TrainedModel(Results, Model):
    """It predicts as a `Model`. Its run's rows and scores are read when they are first needed."""

    origin = ""  # the folder or file that it was loaded from
    _module: type | str | None = None

    @classmethod
    def of(cls, model: Model, **known: Any) -> Self:
        trained = cls(**{each.name: getattr(model, each.name) for each in fields(Model)})
        vars(trained).update(known)
        return trained

    @property
    def has_rows(self) -> bool:
        """An imported model has none, nor has one whose file was copied alone."""
        if "run_" in vars(self) or not self.origin:
            return "run_" in vars(self)
        folder = folder_of(self.origin)
        return self.is_stored_in(folder) and all((folder / n).exists() for n in (VALIDATION, DATA))

    @cached_property
    def run_(self) -> Run:
        if not self.has_rows:
            raise UserError(
                "This model comes without the rows and scores of its run. Load the run's whole "
                "folder, or give rows with measured targets, as table=."
            )
        return file.load_run(folder_of(self.origin), self._module)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from annlab.report.catalogue import Catalogue

        return Catalogue(self.run_)

    @cached_property
    def _stored(self) -> bytes:
        return archive_bytes(self)

    def is_stored_in(self, folder: Path) -> bool:
        path = folder / MODEL
        return path.is_file() and path.read_bytes() == self._stored

    def __repr__(self) -> str:
        return f"<annlab model of {', '.join(self.targets)}: {self.describe()}>"


def load(run: Place, module: type | str | None = None) -> TrainedModel:
    """The model in a run's folder, or in a model file. A user's `module` must be named again."""
    path = Path(run).expanduser()
    model, stored = file.load(path, module), path if path.is_file() else path / MODEL
    origin = str(path.absolute())
    return TrainedModel.of(model, origin=origin, _module=module, _stored=stored.read_bytes())


def import_model(input: Place, **keys: Any) -> TrainedModel:
    """A network from a MATLAB workspace or a table of weights. The keys are `annlab import`'s."""
    from annlab.exchange import imports

    return TrainedModel.of(imports.import_model(ImportSettings(os.fspath(input), "", **keys)))
