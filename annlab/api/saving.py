"""A model in memory becomes a run's folder, whole or not at all."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from annlab.io.atomic import writing
from annlab.io.outputs import is_ours, replace_files
from annlab.model.file import save_model, save_run
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.settings.errors import UserError
from annlab.settings.runs import ANSWERS, BESIDE_MODEL, MODEL, OWN, VALIDATION


def replace_run(new: Run | Model, folder: Path, overwrite: bool) -> None:
    """`overwrite` replaces only a run. Its report goes too, but for any file that was edited."""
    if folder.is_file():
        raise UserError(f"{folder} is a file, and a run needs a folder. Name a new one.")
    taken, is_run = [name for name in OWN if (folder / name).exists()], (folder / MODEL).exists()
    if taken and not (is_run and overwrite):
        remedy = ", or add overwrite=True to replace that run" * is_run
        raise UserError(f"{folder} already holds {taken[0]}. Name a new folder{remedy}.")
    with writing(folder), TemporaryDirectory() as draft:
        if isinstance(new, Run):
            save_run(new, Path(draft))
        else:
            save_model(new, Path(draft))
        contents = {path.name: path.read_bytes() for path in Path(draft).iterdir()}
    if isinstance(new, Run) and new.answers:
        contents[ANSWERS] = new.answers.encode()

    # `train` keeps no checksums of the files that it writes beside the model.
    trained = (folder / VALIDATION).exists()
    if not trained and (theirs := [name for name in BESIDE_MODEL if name in taken]):
        raise UserError(f"{folder / theirs[0]} is no run's, and would be lost. Name a new folder.")
    replace_files(folder, contents, overwrite)
    earlier = [*taken, *(f"figures/{path.name}" for path in folder.glob("figures/*"))]
    stale = [
        folder / n for n in {*earlier} - {*contents} if n in BESIDE_MODEL or is_ours(folder, n)
    ]
    for path in [*stale, *(folder.glob("tensorboard/events.*") if taken else ())]:
        with suppress(OSError):  # such as a CSV that is open in Excel
            path.unlink()
