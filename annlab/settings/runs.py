"""Where a run is, which files are its own, and which it learned from."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from annlab.settings.errors import UserError

CONFIG = "config.yaml"
TYPED_IN = "# Relative paths start in "  # a line of CONFIG, which ends with the working folder
ERROR = "error.txt"  # in a failed job's folder; its first line is the cause
CHECKSUMS = ".annlab-checksums"
ANSWERS = "optimum.json"  # of `optimize`, for the report
MODEL = "model.safetensors"
VALIDATION = "validation.safetensors"  # the rows, folds and settings, for explaining it later
METRICS, DATA, PREDICTIONS, ANOVA = "metrics.json", "data.csv", "predictions.csv", "anova.csv"
BESIDE_MODEL = (VALIDATION, METRICS, DATA, PREDICTIONS, ANOVA)  # what training saves with it
RESULTS = (
    MODEL, *BESIDE_MODEL, "importance.csv", "report.html", "figures", "leaderboard.csv",
    "sweep.csv", "sweep.png",
)  # fmt: skip
OWN = (*RESULTS, ANSWERS, "tensorboard", ERROR, CONFIG)


def folder_of(run: str) -> Path:
    """`run=` names a folder, or the model's file in it."""
    path = Path(run).expanduser()
    return path.parent if path.is_file() else path


def protect(
    outputs: Iterable[Path], run: str | None, source: str | None, report: bool = False
) -> None:
    """Refuse what is never an output. Only the run's own `report` may go among its files."""
    named = (run, "the model"), (source, "the input file")
    kept = {Path(name): what for name, what in named if name}
    if run:
        folder = folder_of(run)
        kept |= dict.fromkeys(_training_files(folder), "the run's training data")
        own = OWN if Path(run).expanduser() == folder and not report else (MODEL,)
        kept |= {folder / name: "one of a run's own files" for name in own}
    for output in outputs:
        real = Path(os.path.realpath(output))
        found = [what for path, what in kept.items() if _same(real, path.expanduser())]
        if not report and belongs_to_a_run(real):
            found.append("one of a run's own files")
        if found:
            raise UserError(
                f"{output} is {found[0]}, which would be lost. It is never overwritten, even with "
                "overwrite=true. Choose another output."
            )


def data_paths(*entries: Any) -> list[str]:
    """The files that values of dataset.path, dataset.files and dataset.external name."""
    flat = [each for entry in entries for each in (entry if isinstance(entry, list) else [entry])]
    paths = [each.get("path") if isinstance(each, Mapping) else each for each in flat]
    return [str(path) for path in paths if path]


def _training_files(folder: Path) -> list[Path]:
    """The run may have moved with its data, so a relative path is also tried above the run."""
    if not (config := _config(folder)):
        return []
    from omegaconf import OmegaConf

    with suppress(Exception):  # whatever an edited config makes the parser raise
        data: Any = OmegaConf.to_object(OmegaConf.create(config).dataset)
        paths = data_paths(*map(data.get, ("path", "files", "external")))
        typed_in = [Path(json.loads(line)) for line in re.findall(f"(?m)^{TYPED_IN}(.*)", config)]
        starts = [start for start in typed_in if start.is_dir()] or [Path()]
        starts += (folder.resolve() / CONFIG).parents
        files = [start / Path(path).expanduser() for start in starts for path in paths]
        return list(filter(os.path.exists, files))
    return []


def belongs_to_a_run(path: Path) -> bool:
    """Whether the resolved `path` is one of any run's own files."""
    return path.name.lower() in (MODEL, VALIDATION, CHECKSUMS) or any(
        part.name.lower() in OWN and _is_run(part.parent) for part in (path, *path.parents)
    )


def _is_run(folder: Path) -> bool:
    """Or a sweep. A model's file alone may have been copied among the user's own."""
    scored = (folder / MODEL).exists() and (folder / METRICS).exists()
    return scored or bool(_config(folder))


def _config(folder: Path) -> str:
    """The text of the folder's config, if it is annlab's."""
    with suppress(OSError):
        text = (folder / CONFIG).read_text("utf-8", errors="replace")
        return text if re.search("(?m)^# annlab train", text) else ""
    return ""


def _same(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return first == Path(os.path.realpath(second))
