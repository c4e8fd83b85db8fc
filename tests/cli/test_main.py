import os
import subprocess
import sys
from pathlib import Path

from annlab.cli.main import VERBS

SCRIPT = Path(__file__).parents[2] / "scripts" / "train.py"
LIGHT = """
import sys
from annlab.cli.main import VERBS, main

assert {main(words) for words in ([], *([verb, "--help"] for verb in VERBS))} == {0}
assert {main([verb, "mistyped=1"]) for verb in VERBS} == {2}
for mistake in ("model.hiden=3", "model.activation=tan", "optimizer=bfgs", "model.hidden=0"):
    assert main(["train", "dataset=concrete", mistake]) == 2
assert main(["train", "sweep=phenol_units", "--cfg", "job"]) == 0
assert not {"torch", "pandas", "numpy"} & set(sys.modules)
assert main(["train", "dataset=concrete", "dataset.target=mistyped"]) == 2
assert main(["design", "factors.a=[1,2]", "factors.b=[1,2]"]) == 0
assert "torch" not in sys.modules
"""


def test_help_and_mistakes_are_answered_without_torch(tmp_path):
    done = subprocess.run([sys.executable, "-c", LIGHT], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert not any(tmp_path.iterdir())


def test_the_overview_names_every_verb(cli):
    assert all(f"annlab {verb} " in cli("").out for verb in VERBS)
    assert "Did you mean 'train'" in cli("trian", status=2).err
    assert "annlab train dataset=concrete" in cli("dataset=concrete", status=2).err


def test_the_script_trains_on_a_console_that_is_not_utf8(tmp_path, quick, lab_table):
    lab_table.rename(columns={"y": "σ 强度"}).to_csv(tmp_path / "lab.csv", index=False)
    code = (
        f"import runpy, sys\ntry: runpy.run_path({str(SCRIPT)!r}, run_name='__main__')\n"
        "finally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *quick.split()[1:], "dataset.target=σ 强度"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        encoding="ascii",
    )
    assert done.returncode == 0, done.stderr
    assert r"\u03c3" in done.stdout
    assert len(list(tmp_path.glob("outputs/*/model.safetensors"))) == 1
    slow = {"sklearn", "scipy.stats", "matplotlib", "torch._dynamo", "sympy"}
    assert not slow & set(done.stderr.split())
