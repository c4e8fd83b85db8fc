"""One run from its rows to its folder. The heavy libraries load here, and no earlier."""

import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from omegaconf import OmegaConf

from annlab.cli.configs import literal
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings
from annlab.settings.runs import TYPED_IN
from annlab.settings.shell import typed, words_of
from annlab.settings.training import Settings

if TYPE_CHECKING:
    from annlab.data.dataset import Dataset
    from annlab.model.run import Run


@dataclass(frozen=True)
class Job:
    settings: Settings
    command: str  # that repeats it alone
    name: str  # of its folder, within a sweep's
    swept: dict[str, str]  # the arguments in which a sweep's jobs differ

    @property
    def config(self) -> str:
        """Every setting, as a file that can be chosen as an experiment."""
        values = OmegaConf.to_yaml(literal(asdict(self.settings)))
        command, start = " ".join(self.command.splitlines()), json.dumps(str(Path.cwd()))
        return f"# @package _global_\n# {command}\n{TYPED_IN}{start}\n{values}"


def train_and_save(job: Job, dataset: "Dataset", folder: Path, stop: threading.Event) -> "Run":
    """Setting `stop` ends the training, and what was found by then is saved."""
    from annlab.model.file import save_run
    from annlab.report.live import LiveObserver
    from annlab.report.tensorboard import Board
    from annlab.validation.selection_score import selection_score
    from annlab.validation.train import train_run

    settings = replace(job.settings, explain=_explanations(job, dataset))
    if stop.is_set():  # while the libraries loaded, so there is nothing to keep
        raise KeyboardInterrupt
    with Board(folder) as board:
        with LiveObserver(board, stop) as observer:
            run = train_run(dataset, settings, observer)
        run = replace(
            run, command=job.command, metrics=run.metrics | {"standing": selection_score(run)}
        )
        save_run(run, folder)
        board.add_summary(run, job.swept)
    return run


def _explanations(job: Job, dataset: "Dataset") -> ExplainSettings:
    """Checked against the inputs now, rather than after the training."""
    explain, data = job.settings.explain, job.settings.dataset
    if not explain.at and explain.surfaces == "auto":
        return explain
    from annlab.data.encoding import Encoding
    from annlab.explain.surfaces import check_settings

    try:
        check_settings(explain, Encoding.of(dataset.x))
    except UserError as error:
        swapped = data.name and (data.path or data.files)
        if not swapped or any(word.startswith("explain") for word in words_of(job.command)):
            raise
        print(f"Note      The recipe's surfaces do not fit this file, so others are drawn. {error}")
        return replace(explain, at={}, surfaces="auto")
    return explain


def add_report(run: "Run", folder: Path) -> None:
    """The model is saved by now, so a failure here only warns."""
    try:
        from annlab.report.tensorboard import Board
        from annlab.report.write import write_report

        figures = write_report(run, folder)
        with Board(folder) as board:
            board.add_figures(figures)
    except Exception as error:
        print(
            f"Warning: the model is saved, but its report failed. {cause_of(error)}\n"
            f"To draw it again: annlab explain {typed(f'run={folder.as_posix()}')}",
            file=sys.stderr,
        )


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


@contextmanager
def gentle_interrupt() -> Iterator[threading.Event]:
    """Inside, a first Ctrl-C or SIGTERM only sets the event. A Ctrl-C after it stops at once."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        if stop.is_set() and number == signal.SIGINT:  # `timeout` sends its SIGTERM twice
            raise KeyboardInterrupt
        stop.set()

    if threading.current_thread() is not threading.main_thread():
        yield stop  # only the main thread hears signals
        return
    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
