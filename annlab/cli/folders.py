"""A run's folder. It is claimed before training, so that no run writes over another's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from annlab.io.outputs import is_ours, record
from annlab.settings.errors import UserError
from annlab.settings.runs import CHECKSUMS, CONFIG, ERROR, OWN, RESULTS

LOCK = ".annlab-lock"  # a killed run leaves the file, but the system lifts its lock


@contextmanager
def claim(folder: Path, configs: dict[str, str], renumber: bool) -> Iterator[Path]:
    """`folder`, with the config of "." and of each job's folder in it, until the run ends.

    If it is taken, `renumber` moves on to `folder_2`, ... A run that saves nothing leaves no trace.
    """
    for number in count(1):
        path = folder.with_name(f"{folder.name}_{number}") if number > 1 else folder
        with ExitStack() as held:
            try:
                obstacle = _take(path, configs, held)
            except OSError as error:
                raise UserError(
                    f"Cannot write in {path}: {error.strerror}. Choose another folder with "
                    "hydra.run.dir=FOLDER."
                ) from error
            if not obstacle:
                yield path
                return
        if not renumber:
            raise UserError(
                f"{path} {obstacle}, and a run never writes over another's files. Name a new "
                "folder in hydra.run.dir."
            )


def _take(path: Path, configs: dict[str, str], held: ExitStack) -> str | None:
    """What is in the way, if anything. Closing `held` gives the folder up."""
    path.mkdir(parents=True, exist_ok=True)
    folders, killed = [path / name for name in configs], (path / LOCK).exists()
    try:
        lock = FileLock(path / LOCK).acquire(blocking=False)
    except Timeout:
        return "is in use by a run that has not ended"
    held.callback(_remove, path / LOCK, path)
    held.enter_context(lock)
    if killed:
        _clear([folder for folder in folders if is_ours(folder, CONFIG)])
    if taken := _first(folders, OWN):
        return f"already holds {taken}"
    held.callback(_clear, folders)
    for folder, config in zip(folders, configs.values()):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CONFIG).write_bytes(config.encode())
        record(folder, {CONFIG: config.encode()})
    return None


def _clear(folders: list[Path]) -> None:
    """Remove what an unfinished run left, unless it saved any result."""
    for folder in [] if _first(folders, RESULTS) else folders[::-1]:
        left = [folder / name for name in ("tensorboard", ERROR, CONFIG)]
        _remove(*folder.glob("tensorboard/events.*"), *left)
        if [path.name for path in folder.glob("*") if path.name != LOCK] == [CHECKSUMS]:
            _remove(folder / CHECKSUMS, folder)


def _first(folders: list[Path], names: tuple[str, ...]) -> Path | None:
    paths = (folder / name for folder in folders for name in names)
    return next((path for path in paths if path.exists()), None)


def _remove(*paths: Path) -> None:
    """Files, and folders that are empty."""
    for path in paths:
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()
