"""Whichever sweeper and launcher ran the jobs, they are ranked by what they left on disk."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from annlab.cli.folders import listed
from annlab.cli.job import add_report, cause_of
from annlab.io.write import write_table
from annlab.report.console import describe_files, entry
from annlab.report.leaderboard import Leaderboard, describe_board
from annlab.settings.errors import UserError
from annlab.settings.shell import typed


def run_and_rank(run_jobs: Callable[[], None], folder: Path) -> Path | None:
    """Returns the best job's folder."""
    unfinished, interrupted = "it left no result", False
    try:
        run_jobs()
    except (Exception, KeyboardInterrupt) as error:  # such as a lost process or node
        if not listed(folder):
            raise
        interrupted = isinstance(error, KeyboardInterrupt)
        cause = " ".join(cause_of(error).split())[:300]
        unfinished = "the sweep was interrupted" if interrupted else cause
        print(entry("Stopped", unfinished))
    if not (jobs := listed(folder)):
        raise UserError("The sweeper started no job. Check hydra.sweeper with --cfg hydra.")
    blank = {key: "" for job in jobs for key in job["swept"]}
    board = Leaderboard.read({folder / j["name"]: blank | j["swept"] for j in jobs}, unfinished)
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
    return None if board.best is None else folder / jobs[board.best]["name"]


def _show_winner(board: Leaderboard, folder: Path, job: dict[str, Any], report: bool) -> None:
    from annlab.model.file import load_run, save_run
    from annlab.report.sweep_figure import save_sweep_figure

    home = folder / job["name"]
    run = load_run(home, module=job["module"])
    findings, metrics = [*run.findings, board.caveat], run.metrics | {"selected": board.caveat}
    run = replace(run, findings=findings, metrics=metrics)
    save_run(run, home)
    save_sweep_figure(board, folder / "sweep.png")
    if report and job["report"]:
        add_report(run, home)
    print(describe_files(home, run.dataset), f"Plot      {folder / 'sweep.png'}", sep="\n")
