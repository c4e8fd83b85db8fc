import shlex
from pathlib import Path

import pytest

from annlab.cli.configs import SHIPPED
from annlab.data.builtin import BUILTIN
from annlab.settings.choices import FAMILIES, OPTIMIZERS
from annlab.settings.training import SPLITS, ModelSettings, Settings

FILES = sorted(f"{path.parent.name}={path.stem}" for path in SHIPPED.glob("*/*.yaml"))
NET = "import torch\ndef Net(inputs, outputs): return torch.nn.Linear(inputs, outputs)"


def write_config(name, text):
    path = Path("configs", f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def test_the_defaults_are_those_of_the_python_api(planned):
    assert planned("experiment=none")[0].settings == Settings()


@pytest.mark.parametrize(
    ("group", "names"), [("optimizer", OPTIMIZERS), ("split", SPLITS), ("dataset", BUILTIN)]
)
def test_every_name_has_its_file(planned, group, names):
    jobs = planned("-m", f"{group}=glob(*)")
    assert [getattr(job.settings, group).name for job in jobs] == sorted(names)


@pytest.mark.parametrize("choice", FILES)
def test_every_shipped_config_runs(cli, choice, metrics_in):
    group = choice.partition("=")[0]
    words = f"train {choice} optimizer.max_epochs=2 report=false hydra.run.dir=run"
    if group in ("model", "optimizer", "split") or choice == "experiment=matlab":
        words += " dataset=pet_concrete"
    if group == "sweep":
        words += " repeats=1"
    elif choice == "model=module":
        words += " model._target_=lab_net.Net"
        Path("lab_net.py").write_text(NET)
    elif choice in ("model=linear", "model=quadratic", "model=gp", "model=bounded_gp"):
        words += " split.folds=2"
    elif group != "experiment" and choice != "model=auto":
        words += " model.hidden=2 model.members=1 split.folds=2"
    cli(words)
    folders = [path.parent for path in Path("run").rglob("config.yaml")]
    for folder in folders[group == "sweep" :]:
        assert all(scores["all"]["rmse"] > 0 for scores in metrics_in(folder)["targets"].values())


def test_typed_settings_win_over_an_experiments(planned):
    settings = planned("experiment=phenol", "optimizer=scg", "model.hidden=[4]")[0].settings
    assert (settings.optimizer.name, settings.optimizer.max_epochs) == ("scg", 400)
    assert (settings.model.layers, settings.model.scaling) == ((4,), "minmax")


@pytest.mark.parametrize("text", ["${x}", r"a\${x}", "${T:K}", "${", "a,b=c (1).csv"])
def test_names_stay_text_in_the_settings_and_in_the_saved_config(planned, text):
    job = planned(f"dataset.path={text}", f"dataset.ignore=['{text}',b]", f"explain.at.T.1={text}")
    settings = job[0].settings
    assert (settings.dataset.path, settings.dataset.ignore) == (text, [text, "b"])
    assert settings.explain.at == {"T.1": text}
    write_config("experiment/again", job[0].config)
    assert planned("experiment=again")[0].settings == settings


@pytest.mark.parametrize("word", ["NO", "No", "yes", "ON", "off", "010", "1:30", "2020_01"])
def test_a_word_in_a_file_stays_text(planned, word):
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
    (job,) = planned("experiment=x")
    data = job.settings.dataset
    assert (data.inputs, data.sheet, data.weight) == ([word, "T"], word, None)
    assert data.files == [{"path": "a.csv", word: 1.5, "stirred": word}]
    assert data.bounds == {word: [-float("inf"), 1000]}
    assert job.settings.explain.at == {word: word}
    assert job.settings.split.scramble is True
    assert job.settings.report is False
    write_config("experiment/again", job.config)
    assert planned("experiment=again")[0].settings == job.settings


def test_a_users_own_files_come_first(planned, cli):
    write_config("dataset/x", "path: x.csv\ntarget: Résistance (MPa)\n")
    write_config("dataset/concrete", "path: mine.csv\n")
    assert planned("dataset=x")[0].settings.dataset.target == "Résistance (MPa)"
    assert planned("dataset=concrete")[0].settings.dataset.path == "mine.csv"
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
        ("+optimizer.momentum=1", "optimizer.momentum"),
        ("+seed=1", "already at"),
        ("-m hydra/launcher=nowhere", "submitit_local"),
        ("-m seed=interval(0,1)", "gives no values"),
        ("--resolve", "--cfg"),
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
        ("dataset.target=intensity(nm)", ["intensity(nm)"]),
        ("dataset.path=a,b.csv", ["a,b.csv"]),
        ("dataset.path=a.csv,b.csv", ["a.csv", "b.csv"]),
    ],
)
def test_hydras_sweep_grammar_works_beside_plain_names(planned, argument, values):
    Path("a,b.csv").touch()
    group, key = argument.partition("=")[0].split(".")
    jobs = planned("-m", argument)
    assert [getattr(getattr(job.settings, group), key) for job in jobs] == values


def test_a_jobs_command_repeats_it_alone(planned):
    job = planned("sweep=phenol_table2")[5]
    again = planned(*shlex.split(job.command)[2:])
    assert [(each.name, each.settings) for each in again] == [(".", job.settings)]


@pytest.mark.parametrize("table", [FAMILIES, OPTIMIZERS])
def test_a_name_in_a_table_needs_no_file(planned, monkeypatch, table):
    monkeypatch.setitem(table, "new", "a.b:C")
    group = "model" if table is FAMILIES else "optimizer"
    assert getattr(planned(f"{group}=new")[0].settings, group).name == "new"


def test_a_modules_keywords_are_its_options(planned):
    expected = ModelSettings("module", _target_="my.Net", options={"width": 6, "hidden": [2]})
    (job,) = planned("model=module", "model._target_=my.Net", "+model.width=6", "+model.hidden=[2]")
    assert job.settings.model == expected
    write_config("experiment/again", job.config)
    write_config("model/mine", "name: module\n_target_: my.Net\nwidth: 1\nhidden: [2]")
    for words in (job.command.split()[2:], ["experiment=again"]):
        assert planned(*(word.strip('"') for word in words))[0].settings.model == expected
    jobs = planned("-m", "model=mine", "model.width=6,7")
    assert jobs[0].settings.model == expected
    assert jobs[1].swept == {"model.width": "7"}


@pytest.mark.parametrize("sweeper", ["grid", "basic"])
def test_a_columns_name_can_be_a_key(planned, cli, sweeper):
    words = ["experiment=pet_concrete", "explain.at={é 1:2}", "dataset.bounds.y (%)=[0,1]"]
    job = planned("-m", *words, "explain.at.T (°C)=5,6", f"hydra/sweeper={sweeper}")[0]
    assert job.settings.explain.at == {"é 1": 2, "T (°C)": 5}
    assert job.settings.dataset.bounds == {"y (%)": [0, 1]}
    assert job.swept == {"explain.at.T (°C)": "5"}
    assert planned(*shlex.split(job.command)[2:])[0].settings == job.settings
    assert '"é 1": 2' in cli("train --cfg job", *words).out
