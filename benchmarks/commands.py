"""Whole commands against the time of importing torch, and every feature on tables of two sizes.

python -m benchmarks.commands [start] [large] [width] [inputs] [levels] [gpu]
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
import torch

import annlab
from annlab import design, explain
from annlab.cli.main import main
from annlab.model.file import save_run
from annlab.report.write import write_report
from benchmarks.speed import timed

MISTYPED = "train dataset=concrete model.hiden=3"


def simulated(rows: int, inputs: int, targets: int = 1) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, (rows, inputs))
    table = pd.DataFrame(x, columns=[f"x{i}" for i in range(inputs)])
    for i in range(targets):
        law = np.sin(2 * x[:, i]) * x[:, i + 1] + np.log(x[:, i + 2] + x[:, i + 3] ** 2)
        table[f"y{i}"] = law + rng.normal(0, 0.05, rows)
    return table.round(4)


def command(folder: Path, line: str, **environment: str) -> float:
    """Seconds from start to exit."""
    arguments = [sys.executable, "-m", "annlab", *line.split()]
    run = partial(subprocess.run, capture_output=True, env=os.environ | environment)
    seconds, done = timed(partial(run, arguments, cwd=mkdtemp(dir=folder)))
    if done.returncode and line != MISTYPED:
        raise SystemExit(done.stderr.decode())
    return seconds


def start(folder: Path) -> None:
    """Commands, as multiples of `python -c "import torch"`; the median of three."""
    runs = [timed(subprocess.run, [sys.executable, "-c", "import torch"])[0] for _ in range(5)]
    print(f"import torch: {(unit := np.median(runs)):.2f} s")
    for line in (
        "--help",
        MISTYPED,
        "train dataset=pet_concrete report=false",
        "train dataset=pet_concrete",
        "train sweep=phenol_units report=false",
        "train dataset=concrete report=false",
        "train dataset=concrete",
    ):
        seconds = np.median([command(folder, line) for _ in range(3)])
        print(f"annlab {line}: {seconds:.2f} s, {seconds / unit:.1f}x", flush=True)


def large(folder: Path) -> None:
    """The default command, report included, on 100,000 simulated rows of 8 inputs."""
    simulated(100_000, 8).to_csv(folder / "large.csv", index=False)
    seconds = command(folder, f"train dataset.path={folder / 'large.csv'} dataset.target=y0")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"{seconds:.0f} s, peak {peak:.2f} GB")


def _default_command(folder: Path, table: pd.DataFrame) -> float:
    table.to_csv(path := Path(mkdtemp(dir=folder)) / "table.csv", index=False)
    return command(folder, f"train dataset.path={path} dataset.target=y0")


def inputs(folder: Path) -> None:
    """The default command, report included, on 300 simulated rows of 100 and of 1,000 inputs."""
    many = _default_command(folder, simulated(300, 1000))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20  # of all commands so far
    few = _default_command(folder, simulated(300, 100))
    print(f"{few:.1f} s and {many:.1f} s, {many / few:.1f}x, peak {peak:.2f} GB")


def levels(folder: Path) -> None:
    """The default command, report included, on 2,000 simulated rows with 500 suppliers."""
    table, rng = simulated(2000, 4), np.random.default_rng(1)
    level = rng.permutation(2000) % 500
    table.insert(0, "supplier", [f"s{each}" for each in level])
    table["y0"] += rng.normal(0, 0.5, 500)[level]
    print(f"{_default_command(folder, table):.1f} s")


def gpu(folder: Path) -> None:
    """The default fit of 1,030 rows: at an effort of 8 on the GPU, and of 1 on two cores."""
    if not torch.cuda.is_available():
        return print("Not run: PyTorch sees no GPU.")
    line = "train dataset=concrete report=false"
    ours = command(folder, f"{line} model.effort=8 device=cuda")
    cores = command(folder, f"{line} device=cpu", OMP_NUM_THREADS="2")
    return print(f"{ours:.1f} s and {cores:.1f} s, {ours / cores:.2f}x")


def features(folder: Path, rows: int, inputs: int, targets: int) -> dict[str, float]:
    path, run, table = folder / "table.csv", folder / "run", simulated(rows, inputs, targets)
    table.to_csv(path, index=False)
    x, y = table.iloc[:, :inputs], table.iloc[:, inputs:]
    seconds, fitted = timed(annlab.Regressor().fit, x, y)
    model = fitted.model_
    methods = (
        "regression",
        "pad",
        "interactions",
        "permutation",
        "shapley",
        "profiles",
        "surfaces",
    )
    files = {"python": folder / "m.py", "excel": folder / "m.xlsx", "latex": folder / "m.tex"}
    exports = {f: ["export", f"run={run}", f"format={f}", f"output={p}"] for f, p in files.items()}
    steps: dict[str, Callable[[], object]] = {
        "read": partial(annlab.read_table, path),
        "save": partial(save_run, fitted.run_, run),
        "load": partial(annlab.load, run),
        "predict": partial(model.predict, x),
        "with intervals": partial(model.predict_table, x),
        "garson": partial(explain.garson, model),
        **{name: partial(getattr(explain, name), model, table) for name in methods},
        "report": partial(write_report, fitted.run_, run),
        "optimize": partial(design.optimize, model, maximize="y0"),
        "suggest 4": partial(design.suggest, model, 4, maximize="y0"),
        **{f"export {form}": partial(main, arguments) for form, arguments in exports.items()},
    }
    with redirect_stdout(None):
        return {"fit": seconds} | {name: timed(step)[0] for name, step in steps.items()}


def width(folder: Path) -> None:
    """Seconds in Python, on simulated tables of rows x inputs x targets."""
    shapes = ((100, 6, 1), (10_000, 6, 1), (100, 50, 1), (100, 6, 3))
    found = {"x".join(map(str, s)): features(Path(mkdtemp(dir=folder)), *s) for s in shapes}
    print(pd.DataFrame(found).to_string(float_format="%.3f"))


if __name__ == "__main__":
    studies = {each.__name__: each for each in (inputs, levels, start, large, width, gpu)}
    for name in sys.argv[1:] or studies:
        print(studies[name].__doc__)
        with TemporaryDirectory() as scratch:
            studies[name](Path(scratch))
