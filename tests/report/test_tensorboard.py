import json
import subprocess
import sys
import time
from dataclasses import replace
from threading import Event
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

from annlab.cli.main import main
from annlab.model.file import load_run
from annlab.report import live
from annlab.report.tensorboard import Board

TARGET = "compressive_strength_mpa"


def events(folder):
    return EventAccumulator(str(folder / "tensorboard")).Reload()


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board") / "sweep"
    words = "train -m dataset=pet_concrete model.hidden=2,10 model.members=1 split=holdout"
    extra = ["optimizer.max_epochs=10", "report=false", f"hydra.run.dir={folder}"]
    assert main([*words.split(), *extra]) == 0
    return folder


def test_the_curves_are_the_runs_history(sweep):
    history, found = load_run(sweep / "0").history[TARGET], events(sweep / "0")
    tags = {"mse_train": "train", "mse_validation": "validation", "mse_test": "test"}
    tags |= {"damping": "damping", "gradient": "gradient", "effective_parameters": "effective"}
    for tag, column in tags.items():
        known = history[history[column].notna()]
        points = found.Scalars(f"{TARGET}/{tag}")
        assert [point.step for point in points] == list(known["epoch"])
        assert [point.value for point in points] == pytest.approx(list(known[column]), 1e-6)


def test_each_run_is_its_own_row_of_hparams(sweep, tmp_path):
    run, starts = load_run(sweep / "0"), []
    thinned = replace(run.settings, dataset=replace(run.settings.dataset, thin=20))
    for number, each in enumerate([run, run, replace(run, settings=thinned)]):
        (folder := tmp_path / str(number) / "run").mkdir(parents=True)
        with Board(folder) as board:
            board.add_summary(each, {})
        (content,) = events(folder).PluginTagToContent("hparams").values()
        starts.append(parse_session_start_info_plugin_data(content))
    assert len({start.group_name for start in starts}) == 3
    assert starts[2].hparams["dataset.thin"].number_value == 20


def test_epochs_and_figures_can_be_read_while_the_board_is_open(tmp_path):
    Image.new("RGB", (30, 20)).save(tmp_path / "a.png")
    with Board(tmp_path) as board:
        board.add_epoch("y", {"epoch": 4, "train": 0.5})
        board.add_figures({"a": tmp_path / "a.png"})
        found = events(tmp_path)
    assert [(point.step, point.value) for point in found.Scalars("y/mse_train")] == [(4, 0.5)]
    assert [(image.width, image.height) for image in found.Images("figures/a")] == [(30, 20)]


def test_long_work_shows_its_progress(tmp_path, monkeypatch):
    lines, shown = [], Event()
    monkeypatch.setattr(live, "PATIENCE", 0)
    monkeypatch.setattr("builtins.print", lambda line, **_: (lines.append(line), shown.set()))
    observer = live.LiveObserver(Board(tmp_path), Event())
    observer.progress(0.25)
    observer.epoch("y", {"epoch": 7, "train": 0.5})
    with observer:
        assert shown.wait(60)
    assert "25%" in lines[0]
    assert "epoch 7" in lines[0]


def test_a_real_server_shows_the_curves_and_compares_the_jobs(sweep):
    command = [sys.executable, "-m", "tensorboard.main", f"--logdir={sweep}", "--load_fast=false"]
    with subprocess.Popen(
        [*command, "--host=127.0.0.1", "--port=0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(word for line in server.stderr for word in line.split() if "//127." in word)

            def get(path, body=None):
                data = body and json.dumps(body).encode()
                request = Request(f"{url}data/plugin/{path}", data, {"Content-Type": "text/plain"})
                with build_opener(ProxyHandler({})).open(request) as reply:
                    return json.load(reply)

            final = f"final/{TARGET}/test_rmse"
            for _ in range(600):
                if sum(final in tags for tags in get("scalars/tags").values()) == 2:
                    break
                time.sleep(0.1)
            curve = get(f"scalars/scalars?run=0/tensorboard&tag={TARGET}/mse_validation")
            statuses = ["STATUS_UNKNOWN", "STATUS_SUCCESS"]
            groups = get("hparams/session_groups", {"sliceSize": 9, "allowedStatuses": statuses})
        finally:
            server.terminate()
    assert [step for _, step, _ in curve] == list(range(11))
    scores = {
        group["hparams"]["model.hidden"]: metric["value"]
        for group in groups["sessionGroups"]
        for metric in group["metricValues"]
        if metric["name"]["tag"] == final
    }
    expected = [load_run(sweep / job).metrics["targets"][TARGET]["test"]["rmse"] for job in "01"]
    assert scores == pytest.approx(dict(zip((2, 10), expected)), 1e-6)
