"""A run's folder. It is claimed before training, so that no run writes over another's."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from annlab.io.atomic import write_file
from annlab.io.outputs import is_ours, record
from annlab.settings.errors import UserError
from annlab.settings.runs import CHECKSUMS, CONFIG, ERROR, OWN, RESULTS

LOCK = ".annlab-lock"  # a killed run leaves the file, but the system lifts its lock
JOBS = ".annlab-jobs"  # a file for each job, from any process, until the sweep ends
EARLIER = "earlier_jobs"  # where those of a killed sweep are kept
ADVICE = "a run never writes over another's files. Name a new folder in hydra.run.dir."


@contextmanager
def claim(folder: Path, config: str, renumber: bool) -> Iterator[Path]:
    """`folder`, with its `config`, until the run ends.

    If it is taken, `renumber` moves on to `folder_2`, ... A run that saves nothing leaves no trace.
    """
    for number in count(1):
        path = folder.with_name(f"{folder.name}_{number}") if number > 1 else folder
        with ExitStack() as held:
            try:
                obstacle = _take(path, config, held)
            except OSError as error:
                raise UserError(
                    f"Cannot write in {path}: {error.strerror}. Choose another folder with "
                    "hydra.run.dir=FOLDER."
                ) from error
            if not obstacle:
                yield path
                return
        if not renumber:
            raise UserError(f"{path} {obstacle}, and {ADVICE}")


def _take(path: Path, config: str, held: ExitStack) -> str | None:
    """What is in the way, if anything. Closing `held` gives the folder up."""
    new = [parent for parent in path.parents if not parent.exists()]
    path.mkdir(parents=True, exist_ok=True)
    killed = (path / LOCK).exists() or (path / JOBS).exists()
    try:
        lock = FileLock(path / LOCK).acquire(blocking=False)
    except Timeout:
        return "is in use by a run that has not ended"
    held.callback(_remove, path / LOCK, path, *new)
    held.enter_context(lock)
    if killed and is_ours(path, CONFIG):
        _set_jobs_aside(path)
        _clear(path)
    if taken := _first([path], OWN):
        return f"already holds {taken}"
    held.callback(_clear, path)
    write_config(path, config)
    return None


def write_config(folder: Path, config: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG).write_bytes(config.encode())
    record(folder, {CONFIG: config.encode()})


def reserve(sweep: Path, jobs: list[Any]) -> None:
    """Give each job its folder in the claimed one, and list it for the leaderboard."""
    if taken := _first([sweep / job.name for job in jobs], OWN):
        raise UserError(f"{taken} exists, and {ADVICE}")
    (sweep / JOBS).mkdir(exist_ok=True)
    for job in jobs:
        entry = {"name": job.name, "swept": job.swept, "report": job.settings.report}
        entry["module"] = job.settings.model._target_
        write_file(sweep / JOBS / f"{job.number:09}.json", json.dumps(entry))
        write_config(sweep / job.name, job.config)


def listed(sweep: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(sweep.glob(f"{JOBS}/[0-9]*.json"))]


def _set_jobs_aside(sweep: Path) -> None:
    """Keep what a killed sweep had saved, out of the next run's way.

    A sweep that was ranked is finished, and a cluster's jobs may outlive the command.
    """
    saved = [job["name"] for job in listed(sweep) if _first([sweep / job["name"]], RESULTS)]
    if not saved or _first([sweep], (*RESULTS, ".submitit")):
        return
    places = (sweep / (f"{EARLIER}_{number}" if number > 1 else EARLIER) for number in count(1))
    aside = next(place for place in places if not place.exists())
    for name in saved:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (sweep / name).rename(aside / name)
    print(
        f"Note      A sweep was killed in this folder. The jobs that it saved are now in {aside}."
    )


def _clear(path: Path) -> None:
    """Remove what an unfinished run left, unless it saved any result."""
    folders = [path, *(path / job["name"] for job in listed(path))]
    shutil.rmtree(path / JOBS, ignore_errors=True)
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
