"""Hydra's task: one run from its rows to its folder. The heavy libraries load here."""

import json
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from annlab.cli.configs import explained, settings_of
from annlab.cli.folders import reserve, write_config
from annlab.cli.launchers import threads
from annlab.cli.overrides import literal, unhexed
from annlab.io.atomic import write_file
from annlab.settings.errors import OUT_OF_MEMORY, UserError, is_out_of_memory
from annlab.settings.explain import ExplainSettings
from annlab.settings.runs import ERROR, TYPED_IN
from annlab.settings.shell import command_line, typed, words_of
from annlab.settings.training import Settings
from annlab.settings.values import read_value

if TYPE_CHECKING:
    from annlab.data.dataset import Dataset
    from annlab.model.run import Run

MOST_JOBS = 10_000


@dataclass(frozen=True)
class Job:
    settings: Settings
    command: str  # that repeats it alone
    start: str  # the folder in which it was typed
    number: int
    name: str  # of its folder, within a sweep's
    swept: dict[str, str]  # the arguments in which a sweep's jobs differ

    @property
    def config(self) -> str:
        """Every setting, as a file that can be chosen as an experiment."""
        values = OmegaConf.to_yaml(literal(asdict(self.settings)))
        command, start = " ".join(self.command.splitlines()), json.dumps(self.start)
        return f"# @package _global_\n# {command}\n{TYPED_IN}{start}\n{values}"


@dataclass
class Task:
    """The function that Hydra calls. A launcher may send it to another process or machine."""

    prefix: list[str]  # of a job's command
    fixed: dict[str, str]  # the arguments that are not swept, as typed, by Hydra's keys
    folder: Path  # which is claimed
    sweep: bool
    count: int = 0  # of the jobs, if the sweeper has reserved their folders
    loaded: dict[str, "Dataset"] = field(default_factory=dict)  # the latest, by its settings

    def __call__(self, config: DictConfig) -> float | None:
        """The error that the leaderboard ranks by, for a sweeper to minimise."""
        hydra: Any = HydraConfig.get()
        folder = Path(hydra.runtime.output_dir)
        try:
            with explained():
                job = self.job(config)
        except UserError as error:
            if self.sweep and not self.count:  # the leaderboard lists it, without settings
                reserve(hydra.runtime.cwd / self.folder, [self.job(OmegaConf.create())])
                write_config(folder, "")
                write_file(folder / ERROR, str(error))
            raise
        if job.settings.model._target_:
            sys.path.append(job.start)
        if self.sweep and not self.count:
            reserve(job.start / self.folder, [job])
        write_config(folder, job.config)  # a callback may have changed it
        run = self._among_others(job, folder, hydra) if self.sweep else self._alone(job, folder)
        return _score(run)

    def job(self, config: DictConfig) -> Job:
        hydra: Any = HydraConfig.get()
        words, swept = [], {}
        for override in OmegaConf.to_container(hydra.overrides.task) or []:
            key, _, text = str(override).partition("=")
            if key not in self.fixed:
                bare = read_value(text)
                plain = isinstance(bare, str) and read_value(bare) == bare
                text = (bare if plain else unhexed(text, repr)).replace("\\${", "${")
                swept[unhexed(key).lstrip("+").replace("model.options.", "model.")] = text
            words.append(self.fixed.get(key, f"{unhexed(key)}={text}"))
        command = command_line([*self.prefix, *filter(None, dict.fromkeys(words))])
        number, name = (hydra.job.num, str(hydra.sweep.subdir)) if self.sweep else (0, ".")
        return Job(settings_of(config), command, hydra.runtime.cwd, number, name, swept)

    def dataset(self, job: Job) -> "Dataset":
        from annlab.data.load import load_dataset

        if (key := repr(job.settings.dataset)) not in self.loaded:
            with chdir(job.start):  # hydra.job.chdir does not move the user's files
                self.loaded = {key: load_dataset(job.settings.dataset)}
        return self.loaded[key]

    def _alone(self, job: Job, folder: Path) -> "Run":
        from annlab.report.console import describe_data, describe_files, describe_run

        print(describe_data(dataset := self.dataset(job)))
        with gentle_interrupt() as stop:
            run = train_and_save(job, dataset, folder, stop)
        print(describe_run(run))
        try:
            if stop.is_set():
                raise KeyboardInterrupt
            if job.settings.report:
                add_report(run, folder)
        finally:
            with chdir(job.start):
                print(describe_files(self.folder, dataset))
        return run

    def _among_others(self, job: Job, folder: Path, hydra: DictConfig) -> "Run":
        place = f"{job.number + 1}" + f"/{self.count}" * bool(self.count)
        print(f"{place:<9}", *(f"{key}={text}" for key, text in job.swept.items()))
        try:
            dataset = self.dataset(job)
            if not hydra.launcher._target_.endswith("BasicLauncher"):
                import torch

                share = threads(hydra.launcher, self.count or MOST_JOBS)
                torch.set_num_threads(min(share, torch.get_num_threads()))
            with gentle_interrupt() as stop:
                run = train_and_save(job, dataset, folder, stop)
        except Exception as error:
            details = "" if isinstance(error, UserError) else traceback.format_exc()
            write_file(folder / ERROR, f"{' '.join(cause_of(error).splitlines())}\n{details}")
            raise
        if stop.is_set():
            raise KeyboardInterrupt
        if "report=true" in job.command.split():
            add_report(run, folder)
        return run


def _score(run: "Run") -> float | None:
    """The held-out RMSE; of several targets, its mean share of their deviations."""
    from annlab.validation.selection_score import selection_score

    found = [*selection_score(run)["targets"].values()]
    if not found or any(each["rmse"] is None for each in found):
        return None
    shares = [each["rmse"] / (each["deviation"] if found[1:] else 1) for each in found]
    return float(sum(shares) / len(shares))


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
    from annlab.explain.surfaces import check_settings

    try:
        check_settings(explain, dataset.encoding)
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
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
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
