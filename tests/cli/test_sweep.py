import signal
from pathlib import Path

import pandas as pd
import pytest

import annlab
from annlab.cli import job as jobs


def board(folder="sweep"):
    return pd.read_csv(Path(folder) / "leaderboard.csv")


@pytest.mark.parametrize(("split", "subset"), [("holdout", "validation"), ("kfold", "cv")])
def test_jobs_share_their_rows_and_are_ranked_without_test_rows(
    cli, quick, metrics_in, split, subset
):
    words = f"{quick} -m model.hidden=1,3 optimizer=lm,bayes split={split} hydra.sweep.dir=sweep"
    out = cli(words).out
    errors = [metrics_in(f"sweep/{job}")["targets"]["y"][subset]["rmse"] for job in range(4)]
    assert list(board()["job"]) == sorted(range(4), key=errors.__getitem__)
    assert list(board()["error"]) == pytest.approx(sorted(errors))
    subsets = {tuple(pd.read_csv(f"sweep/{job}/predictions.csv")["subset"]) for job in range(4)}
    assert len(subsets) == 1
    assert "optimistic" in out
    assert "different rows" not in out
    assert Path("sweep/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert not list(Path("sweep").rglob("report.html"))


def test_only_the_winner_gets_a_report_and_is_marked(cli, quick, metrics_in):
    words = quick.replace(" report=false", " explain.methods=pearson split=holdout")
    cli(f"{words} -m model.activation=linear,tanh hydra.run.dir=sweep")
    winner = Path("sweep", str(board()["job"][0]))
    assert list(Path("sweep").rglob("report.html")) == [winner / "report.html"]
    assert "optimistic" in (winner / "report.html").read_text("utf-8")
    assert "optimistic" in metrics_in(winner)["selected"]


def test_without_validation_rows_nothing_is_ranked(cli, quick):
    out = cli(
        f"{quick} -m model.hidden=1,2 split=holdout split.validation=0 hydra.run.dir=sweep"
    ).out
    assert "test rows must not choose" in out
    assert "Best" not in out
    assert board()["rank"].isna().all()
    assert board()["test_rmse"].notna().all()


def test_a_failed_job_is_listed_and_the_others_go_on(cli, quick):
    out = cli(f"{quick} -m dataset.path=absent.csv,lab.csv hydra.run.dir=sweep").out
    assert list(board()["status"]) == ["done", "failed"]
    assert "absent.csv" in board()["cause"][1]
    assert "Failed    dataset.path=absent.csv" in out
    assert "Every job failed" in cli(f"{quick} -m dataset.target=u,v", status=2).err


def test_an_interrupted_sweep_keeps_and_ranks_its_finished_runs(cli, quick, monkeypatch, lab_table):
    def train(job, *rest, original=jobs.train_and_save):
        if job.name == "2":
            signal.raise_signal(signal.SIGINT)
        return original(job, *rest)

    monkeypatch.setattr(jobs, "train_and_save", train)
    cli(f"{quick} -m model.hidden=range(1,5) hydra.run.dir=sweep", status=130)
    assert list(board()["status"]) == ["done", "done", "failed", "failed"]
    assert board()["cause"][2:].str.contains("interrupted").all()
    assert len(annlab.load("sweep/1").predict(lab_table)) == 40


def test_a_recipe_shares_its_rows_while_matlabs_replay_says_that_it_cannot(cli, quick):
    out = cli(f"{quick} -m experiment=pyrolysis model.hidden=1,2").out
    assert "adds split=holdout" in out
    assert "different rows" not in out
    assert "different rows" in cli(f"{quick} -m experiment=matlab model.hidden=1,2").out
