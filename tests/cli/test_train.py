import errno
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import annlab
from annlab.cli.folders import LOCK, claim
from annlab.io.write import write_table
from annlab.model.file import load_run
from annlab.report import live
from annlab.settings.errors import UserError


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_console_tells_what_was_used_and_how_well_it_predicts(cli, metrics_in):
    out = cli(
        "train dataset=phenol_fenton dataset.target=toc_removal_pct model.hidden=2 model.members=1 "
        "optimizer.max_epochs=5 repeats=2 split.scramble=true report=false hydra.run.dir=run"
    ).out
    metrics, target = metrics_in("run"), "toc_removal_pct"
    lines = {line[:24].strip(): line for line in out.splitlines()}
    for label, scores in {
        "> cv (new groups)": metrics["targets"][target]["cv"],
        "cv_rows (known groups)": metrics["targets"][target]["cv_rows"],
        "linear fit": metrics["baselines"][target]["linear"],
        "scrambled target": metrics["scrambled"][target],
    }.items():
        assert f"{scores['rmse']:#.3g}" in lines[label].split()
    assert f"{target}: RMSE {metrics['targets'][target]['cv']['rmse']:#.3g}" in out
    assert f"RMSE {metrics['repeats']['targets'][target]['cv']['rmse']['mean']:#.3g} +/-" in out
    left_out = "Left out columns: 'phenol_removal_pct' (another result), 'run_id'"
    for fact in ("simulated", "9 groups", left_out, "epochs", "run=run"):
        assert fact in out


def test_only_a_limit_that_was_typed_is_said_to_be_used_up(cli, quick):
    assert "it used all its epochs" in cli(quick).out
    out = cli(quick.replace("optimizer.max_epochs=10", "model.effort=0.01")).out
    assert "planned for a table of this size" in out and "all its epochs" not in out


def test_awkward_names_need_only_the_shells_quotes(cli, quick, lab_table):
    table = lab_table.rename(columns={"y": "Strength (MPa)", "a": "${x}", "b": "w/c, %"})
    write_table(table, Path("Données, a=1 (1).xlsx"))
    names = ["dataset.target=Strength (MPa)", 'dataset.inputs=[${x},"w/c, %"]']
    cli(quick, "dataset.path=Données, a=1 (1).xlsx", *names, "hydra.run.dir=Résultats (1), b=2")
    run = load_run(Path("Résultats (1), b=2"))
    assert list(run.dataset.x) == ["${x}", "w/c, %"]

    cli("", *shlex.split(run.command)[1:], "hydra.run.dir=again")
    assert np.array_equal(annlab.load("again").predict(table), run.model.predict(table))


def test_an_earlier_run_is_never_touched(cli, quick):
    cli(f"{quick} hydra.run.dir=run")
    before = contents("run")
    for extra in ("seed=1", "-m seed=1,2"):
        assert "never writes over" in cli(f"{quick} {extra} hydra.run.dir=run", status=2).err
    assert contents("run") == before


@pytest.mark.parametrize("name", ["data.csv", "config.yaml"])
def test_a_users_own_file_is_never_touched(cli, quick, name):
    Path(name).write_text("mine")
    Path(LOCK).touch()  # as after a run was killed here
    assert name in cli(f"{quick} hydra.run.dir=.", status=2).err
    assert Path(name).read_text() == "mine"


def test_runs_that_start_together_get_a_folder_each(cli, quick, tmp_path):
    def start(number):
        with claim(tmp_path / "now", str(number), True) as folder:
            (folder / "model.safetensors").touch()
            return folder

    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(start, range(16)))
    assert [(folder / "config.yaml").read_text() for folder in folders] == [*map(str, range(16))]
    for _ in range(2):
        cli(quick, "hydra.run.dir=out/${now:run}")
    assert sorted(path.name for path in Path("out").iterdir()) == ["run", "run_2"]


def test_an_unwritable_folder_is_refused_before_training(cli, quick, monkeypatch):
    monkeypatch.setattr("annlab.validation.train.train_run", None)
    assert "Cannot write" in cli(f"{quick} hydra.run.dir=lab.csv/run", status=2).err


def test_a_failed_run_leaves_its_folder_free(cli, quick):
    assert (
        "model.hidden" in cli(f"{quick} model.hidden=[99999,99999] hydra.run.dir=run", status=2).err
    )
    assert not Path("run").exists()


def test_a_mistyped_explanation_is_refused_before_training(cli, quick, monkeypatch):
    monkeypatch.setattr("annlab.validation.train.train_run", None)
    assert "'z'" in cli(f"{quick} explain.at.z=1", status=2).err


def test_a_failing_report_loses_nothing(cli, quick, monkeypatch, lab_table):
    monkeypatch.setattr("annlab.report.write.write_report", lambda *_: 1 / 0)
    assert "the model is saved" in cli(f"{quick} report=true hydra.run.dir=run").err
    assert np.isfinite(annlab.load("run").predict(lab_table)).all()


@pytest.mark.parametrize("split", ["kfold", "holdout"])
def test_ctrl_c_keeps_the_model_so_far(cli, quick, monkeypatch, lab_table, metrics_in, split):
    def press(observer, target, record):
        if record["epoch"] == 3:
            signal.raise_signal(signal.SIGINT)
            assert observer.interrupt.wait(60)

    monkeypatch.setattr(live.LiveObserver, "epoch", press)
    before = signal.getsignal(signal.SIGINT)
    words = f"{quick} split={split} optimizer=adam optimizer.max_epochs=300 hydra.run.dir=run"
    assert "interrupted" in cli(words, "optimizer.max_fail=300", status=130).out
    assert metrics_in("run")["interrupted"]
    assert "cv" not in metrics_in("run")["targets"]["y"]
    assert np.isfinite(annlab.load("run").predict(lab_table)).all()
    assert signal.getsignal(signal.SIGINT) is before


def test_a_full_disk_leaves_the_folder_free(tmp_path, monkeypatch):
    def full(path, *_, **__):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        with pytest.raises(UserError, match="No space left"), claim(tmp_path, "a", False):
            pass
    with claim(tmp_path, "a", False) as folder:
        assert folder == tmp_path


def test_the_next_command_suits_the_file_and_every_shell(cli, quick, lab_table):
    write_table(lab_table, Path("lab.xlsx"))
    out = cli(f"{quick} dataset.path=lab.xlsx", "hydra.run.dir=my run").out
    assert 'annlab predict "run=my run" input=new.xlsx output=predicted.xlsx' in out
    assert "run=run input=new.csv output=predicted.csv" in cli(f"{quick} hydra.run.dir=run").out


def test_what_is_shared_names_no_folder(cli, quick, lab_table, tmp_path):
    (folder := tmp_path / "Ana's secret").mkdir()
    for name in ("a.csv", "b.csv"):
        write_table(lab_table, folder / name)
    paths = [f"dataset.path={folder / 'a.csv'}", f"dataset.external={folder / 'b.csv'}"]
    words = f"{quick} report=true explain.methods=garson hydra.run.dir=run --config-dir"
    cli(words, str(folder), *paths)
    assert "dataset.path=a.csv" in Path("run/report.html").read_text("utf-8")
    named = {path.name for path, content in contents("run").items() if b"s secret" in content}
    assert {name for name in named if "tfevents" not in name} == {
        "config.yaml",
        "validation.safetensors",
    }
