import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from annlab.cli.job import Task
from annlab.cli.main import main


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in an empty folder. Words are split at spaces; a list is kept whole."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(words, *whole, status=0):
        found = main([*words.split(), *whole])
        result = Result(found, *capsys.readouterr())
        assert found == status, result
        return result

    return run


@pytest.fixture
def planned(cli, monkeypatch):
    """The jobs that Hydra hands over, untrained."""

    def run(*arguments):
        jobs = []
        with monkeypatch.context() as patch:
            patch.setattr(Task, "__call__", lambda task, config: jobs.append(task.job(config)))
            patch.setattr(Task, "dataset", lambda *_: None)
            patch.setattr("annlab.report.console.describe_data", str)
            patch.setattr("annlab.cli.sweep.run_and_rank", lambda run_jobs, _: run_jobs())
            cli("train", *arguments)
        return jobs

    return run


@pytest.fixture
def lab_table(tmp_path):
    """lab.csv: 40 rows in which y follows a and b."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 2, (40, 2)).round(3), columns=["a", "b"])
    table["y"] = np.sin(4 * table["a"]) + table["b"] + rng.normal(0, 0.05, 40)
    table.to_csv(tmp_path / "lab.csv", index=False)
    return table


@pytest.fixture
def quick(lab_table):
    """The start of a command that trains on lab.csv in a moment."""
    return (
        "train dataset.path=lab.csv dataset.target=y model.hidden=3 model.members=1 "
        "optimizer.max_epochs=10 report=false"
    )


@pytest.fixture
def metrics_in():
    return lambda folder: json.loads((Path(folder) / "metrics.json").read_text("utf-8"))
