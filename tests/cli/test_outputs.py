import shutil
from pathlib import Path

import pytest

from annlab.io.write import write_table
from annlab.settings.runs import CHECKSUMS, TYPED_IN

VERBS = ["predict input=new.csv", "optimize maximize=y candidates=1", "export format=weights"]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def trained(cli, quick, lab_table):
    cli(f"{quick} split=holdout explain.methods=garson hydra.run.dir=run")
    lab_table[:12].to_csv("new.csv", index=False)


@pytest.fixture
def few_figures(monkeypatch):
    def sections(run, learnt, gallery):
        from annlab.report.figures.network import network

        gallery.add("network", network, learnt.networks[0])
        return []

    monkeypatch.setattr("annlab.report.write.sections_of", sections)


@pytest.mark.parametrize("verb", VERBS)
def test_only_an_untouched_output_is_replaced_unasked(cli, quick, monkeypatch, verb):
    cli(f"{quick} split=holdout seed=1 hydra.run.dir=other")
    out = Path("out.csv")
    cli(f"{verb} run=run output=out.csv")
    first = out.read_bytes()
    cli(f"{verb} run=other output=out.csv")
    assert out.read_bytes() != first

    out.write_bytes(first + b"my note\n")
    shutil.copy("new.csv", "mine.csv")
    before = contents()
    with monkeypatch.context() as patch:
        for work in ("io.read.read_rows", "design.optimize", "exchange.export.about"):
            patch.setattr(f"annlab.{work}", None)
        for name in ("out.csv", "mine.csv"):
            assert "add overwrite=true" in cli(f"{verb} run=run output={name}", status=2).err
    assert contents() == before
    cli(f"{verb} run=run output=out.csv overwrite=true")
    assert out.read_bytes() == first


def test_a_runs_files_and_data_are_never_an_output(cli, quick):
    cli(f"{quick} -m seed=1,2 split=holdout hydra.run.dir=sweep")
    Path("link.csv").symlink_to("lab.csv")
    Path("hard.csv").hardlink_to("lab.csv")
    Path("door").symlink_to("sweep/0")
    before = contents()
    data = ["lab.csv", "link.csv", "hard.csv", "absent/../lab.csv"]
    own = ["run/data.csv", "run/figures/x.csv", "door/predictions.csv", "sweep/leaderboard.csv"]
    for verb in VERBS:
        for name in data + own:
            error = cli(f"{verb} run=run output={name} overwrite=true", status=2).err
            assert ("training data" if name in data else "run's own files") in error
    assert contents() == before


@pytest.mark.parametrize("case", ["elsewhere", "moved", "no working folder"])
def test_training_files_are_known_from_any_folder(cli, lab_table, monkeypatch, tmp_path, case):
    Path("project/data").mkdir(parents=True)
    monkeypatch.chdir("project")
    names = ["a ${x}.xlsx", "b.csv", "c.csv"]
    for name, rows in zip(names, (lab_table[:15], lab_table[15:30], lab_table[30:])):
        write_table(rows, Path("data", name))
    run = tmp_path / ("far" if case == "elsewhere" else "project/outputs/1")
    cli(
        "train dataset.target=y model.hidden=1 model.members=1 split=none report=false",
        "dataset.files=[{path:data/a ${x}.xlsx},data/b.csv]",
        "dataset.external=data/c.csv",
        f"hydra.run.dir={run}",
    )
    write_table(lab_table, Path("data", names[0]))  # more rows have been measured since
    monkeypatch.chdir(tmp_path)
    project = Path("project")
    if case == "moved":
        project = project.rename("moved")
        run = project / "outputs/1"
    if case == "no working folder":
        config = run / "config.yaml"
        config.write_text(config.read_text().replace(TYPED_IN, "# "))
    for name in names:
        words = [f"run={run}", f"output={project / 'data' / name}"]
        assert "training data" in cli(f"{VERBS[0]} overwrite=true", *words, status=2).err


def test_a_model_among_the_users_files_leaves_their_names_free(cli):
    shutil.copy("run/model.safetensors", ".")
    for _ in range(2):
        cli("predict run=model.safetensors input=new.csv output=predictions.csv")


def test_import_replaces_no_run(cli):
    cli("export run=run output=w.csv")
    before = contents()
    for folder in ("run", "run/figures", "w.csv"):
        assert "never" in cli(f"import input=w.csv output={folder} overwrite=true", status=2).err
    assert contents() == before


@pytest.mark.usefixtures("few_figures")
class TestExplain:
    @pytest.mark.parametrize("name", ["figures/network.png", "importance.csv", "report.html"])
    def test_a_copied_run_is_explained_again_until_a_file_is_edited(self, cli, name):
        cli("explain run=run")
        shutil.copytree("run", "copy", copy_function=shutil.copyfile)
        cli("explain run=copy explain.methods=olden")
        Path("copy", name).write_text("edited")
        before = contents()
        assert Path(name).name in cli("explain run=copy", status=2).err
        assert contents() == before
        cli("explain run=copy overwrite=true")
        assert Path("copy", name).read_bytes() == Path("run", name).read_bytes()

    def test_an_edited_figure_that_is_not_drawn_again_stays(self, cli):
        cli("explain run=run explain.formats=[svg,pdf]")
        Path("run/figures/network.svg").write_text("for the paper")
        cli("explain run=run")
        assert Path("run/figures/network.svg").read_text() == "for the paper"
        assert not Path("run/figures/network.pdf").exists()

    def test_a_report_without_checksums_is_kept_beside_the_new_one(self, cli):
        cli("explain run=run")
        Path("run", CHECKSUMS).unlink()
        Path("run/figures/network.csv").write_text("edited")
        for _ in range(2):
            cli("explain run=run explain.methods=olden")
        assert "olden" in Path("run/importance.csv").read_text()
        assert Path("run/earlier_report/figures/network.csv").read_text() == "edited"

    @pytest.mark.parametrize("name", ["figures/network.png", "predictions.csv", "report.html"])
    def test_the_users_files_in_the_output_folder_stay(self, cli, name):
        Path("paper/figures").mkdir(parents=True)
        Path("paper", name).write_text("mine")
        assert "overwrite=true" in cli("explain run=run input=new.csv output=paper", status=2).err
        assert contents("paper") == {Path("paper", name): b"mine"}

    @pytest.mark.parametrize("held", ["importance.csv", "report.html"])
    def test_a_file_held_open_leaves_the_earlier_report(self, cli, monkeypatch, held):
        def replace(draft, path, original=Path.replace):
            if path.name == held:
                raise PermissionError(13, "Access is denied")
            return original(draft, path)

        cli("explain run=run explain.formats=pdf")
        before = contents()
        monkeypatch.setattr(Path, "replace", replace)
        monkeypatch.setattr("annlab.io.atomic.PAUSES", [0])
        error = cli("explain run=run explain.methods=olden explain.formats=svg", status=2).err
        assert f"{held}: Access is denied" in error
        assert contents() == before
