import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from annlab.cli.configs import GROUPS, SHIPPED, open_configs
from annlab.cli.plan import plan_for
from annlab.data.builtin import BUILTIN
from annlab.settings.training import OPTIMIZERS, SPLITS, Settings

FILES = sorted(f"{group}={path.stem}" for group in GROUPS for path in SHIPPED.glob(f"{group}/*"))


def planned(*arguments, multirun=False):
    with open_configs() as configs:
        return plan_for(list(arguments), multirun, configs, ["annlab", "train"])


def write_config(name, text):
    path = Path("configs", f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def test_the_defaults_are_those_of_the_python_api():
    assert planned("experiment=none").jobs[0].settings == Settings()


@pytest.mark.parametrize(
    ("group", "names"), [("optimizer", OPTIMIZERS), ("split", SPLITS), ("dataset", BUILTIN)]
)
def test_every_name_has_its_file(group, names):
    jobs = planned(f"{group}=glob(*)", multirun=True).jobs
    assert [getattr(job.settings, group).name for job in jobs] == sorted(names)


@pytest.mark.parametrize("choice", FILES)
def test_every_shipped_config_runs(cli, choice, metrics_in):
    group = choice.partition("=")[0]
    words = f"train {choice} optimizer.max_epochs=2 report=false hydra.run.dir=run"
    if group in ("model", "optimizer", "split") or choice == "experiment=matlab":
        words += " dataset=pet_concrete"
    if group == "sweep":
        words += " repeats=1"
    elif group != "experiment" and choice != "model=auto":
        words += " model.hidden=2 model.members=1 split.folds=2"
    cli(words)
    folders = [path.parent for path in Path("run").rglob("config.yaml")]
    for folder in folders[group == "sweep" :]:
        assert all(scores["all"]["rmse"] > 0 for scores in metrics_in(folder)["targets"].values())


def test_typed_settings_win_over_an_experiments():
    settings = planned("experiment=phenol", "optimizer=scg", "model.hidden=[4]").jobs[0].settings
    assert (settings.optimizer.name, settings.optimizer.max_epochs) == ("scg", 400)
    assert (settings.model.layers, settings.model.scaling) == ((4,), "minmax")


@pytest.mark.parametrize("text", ["${x}", r"a\${x}", "${oc.env:HOME}", "${", "a,b=c (1).csv"])
def test_names_stay_text_in_the_settings_and_in_the_saved_config(cli, text):
    job = planned(f"dataset.path={text}", f"dataset.ignore=['{text}',b]", f"explain.at.T.1={text}")
    settings = job.jobs[0].settings
    assert (settings.dataset.path, settings.dataset.ignore) == (text, [text, "b"])
    assert settings.explain.at == {"T.1": text}
    write_config("experiment/again", job.jobs[0].config)
    assert planned("experiment=again").jobs[0].settings == settings


@pytest.mark.parametrize("word", ["NO", "No", "yes", "ON", "off", "010", "1:30", "2020_01"])
def test_a_word_in_a_file_stays_text(cli, word):
    write_config(
        "experiment/x",
        f"""# @package _global_
dataset:
  inputs: [{word}, T]
  sheet: {word}
  files:
    - {{path: a.csv, {word}: 1.5, stirred: {word}}}
  bounds:
    {word}: [-.inf, 1e3]
  weight: ~
explain: {{at: {{{word}: {word}}}}}
split: {{scramble: on}}
report: no
""",
    )
    (job,) = planned("experiment=x").jobs
    data = job.settings.dataset
    assert (data.inputs, data.sheet, data.weight) == ([word, "T"], word, None)
    assert data.files == [{"path": "a.csv", word: 1.5, "stirred": word}]
    assert data.bounds == {word: [-float("inf"), 1000]}
    assert job.settings.explain.at == {word: word}
    assert job.settings.split.scramble is True
    assert job.settings.report is False
    write_config("experiment/again", job.config)
    assert planned("experiment=again").jobs[0].settings == job.settings


def test_a_users_own_files_come_first(cli):
    write_config("dataset/x", "path: x.csv\ntarget: Résistance (MPa)\n")
    write_config("dataset/concrete", "path: mine.csv\n")
    assert planned("dataset=x").jobs[0].settings.dataset.target == "Résistance (MPa)"
    assert planned("dataset=concrete").jobs[0].settings.dataset.path == "mine.csv"
    Path("configs").rename("elsewhere")
    assert "path: x.csv" in cli("train --config-dir elsewhere dataset=x --cfg job").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("targt: y", "Did you mean 'dataset.target'"),
        ("thin: many", "dataset.thin"),
        ("target: ${x}", r"write \${...}"),
        ("path: a: [", "x.yaml"),
    ],
)
def test_a_mistake_in_a_file_is_named(cli, text, message):
    write_config("dataset/x", text)
    assert message in cli("train dataset=x", status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model.hiden=3", "Did you mean 'model.hidden'"),
        ("modle.hidden=3", "Did you mean model.hidden"),
        ("optimizer=bfgs", "gauss_newton"),
        ("model.scaling=max", "minmax"),
        ("dataset=mixes.xlsx", 'dataset.path="mixes.xlsx"'),
        ("model.hidden=5,10", "Add -m"),
        ("-m seed=range(a)", "seed=range(a)"),
        ("-m seed=range(1000000000)", "10,000 jobs"),
        ("-m seed=0,x", "seed needs a whole number"),
        ("-m seed=0,1 hydra.sweep.subdir=same", "one folder"),
        ("hydra.rn.dir=x", "hydra.rn"),
        ("--fast", "--fast"),
        ("", "dataset.path=FILE"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(cli, words, message):
    assert message in cli(f"train {words}", status=2).err
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("model.hidden=[5],[15,10]", [[5], [15, 10]]),
        ("model.hidden=range(2,7,2)", [2, 4, 6]),
        ("model.hidden=choice([2,2],3)", [[2, 2], 3]),
        ("dataset.target=Strength (MPa),Slump (mm, wet)", ["Strength (MPa)", "Slump (mm, wet)"]),
        ("dataset.target=Strength, MPa", ["Strength, MPa"]),
        ("dataset.path=a,b.csv", ["a,b.csv"]),
        ("dataset.path=a.csv,b.csv", ["a.csv", "b.csv"]),
    ],
)
def test_hydras_sweep_grammar_works_beside_plain_names(cli, argument, values):
    Path("a,b.csv").touch()
    group, key = argument.partition("=")[0].split(".")
    jobs = planned(argument, multirun=True).jobs
    assert [getattr(getattr(job.settings, group), key) for job in jobs] == values


def test_a_jobs_command_repeats_it_alone():
    job = planned("sweep=phenol_table2").jobs[5]
    again = planned(*shlex.split(job.command)[2:])
    assert not again.sweep
    assert again.jobs == [replace(job, name="0", swept={})]
