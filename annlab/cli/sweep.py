"""Several jobs run, here or through a launcher, and are ranked by what they left on disk."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from annlab.cli.folders import claim
from annlab.cli.job import Job, add_report, cause_of, gentle_interrupt, train_and_save
from annlab.cli.launchers import is_serial, launch
from annlab.cli.plan import Plan
from annlab.data.dataset import Dataset
from annlab.data.load import load_dataset
from annlab.io.atomic import write_file
from annlab.io.write import write_table
from annlab.report.console import describe_data, describe_files, entry
from annlab.report.leaderboard import Leaderboard, describe_board
from annlab.settings.errors import UserError
from annlab.settings.runs import ERROR
from annlab.settings.shell import typed


@dataclass
class Worker:
    """Runs any job by its number. A launcher sends it to another process or machine."""

    jobs: list[Job]
    folder: Path
    reports: bool  # whether every job draws its own
    loaded: dict[str, Dataset] = field(default_factory=dict)  # the latest, by its settings

    def __call__(self, number: int) -> None:
        job = self.jobs[number]
        folder = self.folder / job.name
        try:
            dataset = self.dataset(job)
            with gentle_interrupt() as stop:
                run = train_and_save(job, dataset, folder, stop)
        except Exception as error:
            details = "" if isinstance(error, UserError) else traceback.format_exc()
            write_file(folder / ERROR, f"{' '.join(cause_of(error).splitlines())}\n{details}")
            return
        if stop.is_set():
            raise KeyboardInterrupt
        if self.reports:
            add_report(run, folder)

    def dataset(self, job: Job) -> Dataset:
        if (key := repr(job.settings.dataset)) not in self.loaded:
            self.loaded = {key: load_dataset(job.settings.dataset)}
        return self.loaded[key]


def run_sweep(plan: Plan, command: str) -> None:
    jobs = plan.jobs
    worker = Worker(jobs, plan.folder, all("report=true" in j.command.split() for j in jobs))
    if all(job.settings.dataset == jobs[0].settings.dataset for job in jobs):
        print(describe_data(worker.dataset(jobs[0])))  # a mistake in it would fail every job
    configs = {".": f"# {' '.join(command.splitlines())}\n"} | {j.name: j.config for j in jobs}
    with claim(plan.folder, configs, plan.timed) as folder:
        _run_and_rank(plan, replace(worker, folder=folder.resolve()), folder)


def _run_and_rank(plan: Plan, worker: Worker, folder: Path) -> None:
    jobs = plan.jobs
    print(*(entry("Note", note) for note in plan.notes), sep="\n", end="\n" * bool(plan.notes))
    print(f"Sweep     {len(jobs)} jobs in {folder}")

    unfinished, interrupted = "it left no result", False
    try:
        if is_serial(plan.config):
            for number in _counted(jobs):
                worker(number)
        else:
            launch(plan.config, replace(worker, loaded={}), len(jobs), worker.folder)
    except KeyboardInterrupt:
        unfinished, interrupted = "the sweep was interrupted", True
    except Exception as error:  # the launcher was refused, or lost a process or a node
        unfinished = " ".join(cause_of(error).split())[:300]

    board = Leaderboard.read({folder / job.name: job.swept for job in jobs}, unfinished)
    write_table(board.table, folder / "leaderboard.csv")
    print(describe_board(board))
    if board.best is not None:
        _show_winner(board, folder, jobs[board.best], report=not interrupted)
    print(f"Ranking   {folder / 'leaderboard.csv'}")
    print(f"Compare   tensorboard --logdir {typed(folder.as_posix())}")
    if interrupted:
        raise KeyboardInterrupt
    if (board.table["status"] != "done").all():
        raise UserError(f"Every job failed. The first one's cause: {board.table['cause'].iloc[0]}")


def _counted(jobs: list[Job]) -> Iterator[int]:
    for number, job in enumerate(jobs):
        swept = " ".join(f"{key}={text}" for key, text in job.swept.items())
        print(f"{f'{number + 1}/{len(jobs)}':<10}{swept}")
        yield number


def _show_winner(board: Leaderboard, folder: Path, job: Job, report: bool) -> None:
    from annlab.model.file import load_run, save_run
    from annlab.report.sweep_figure import save_sweep_figure

    home = folder / job.name
    run = load_run(home)
    findings, metrics = [*run.findings, board.caveat], run.metrics | {"selected": board.caveat}
    run = replace(run, findings=findings, metrics=metrics)
    save_run(run, home)
    save_sweep_figure(board, folder / "sweep.png")
    if report and job.settings.report:
        add_report(run, home)
    print(describe_files(home, run.dataset), f"Plot      {folder / 'sweep.png'}", sep="\n")
