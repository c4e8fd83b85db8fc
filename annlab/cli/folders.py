"""A run's folder. It is claimed before training, so that no run writes over another's."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from annlab.settings.errors import UserError

CLAIM = "config.yaml"  # whoever creates this file owns the folder
WRITTEN = (
    "model.safetensors", "validation.safetensors", "metrics.json", "data.csv", "predictions.csv",
    "importance.csv", "report.html", "figures", "tensorboard", "leaderboard.csv", "sweep.csv",
    "sweep.png",
)  # fmt: skip


def claim(folder: Path, config: str, renumber: bool) -> Path:
    """`folder`, with `config` in it. If it is taken, `renumber` moves on to `folder_2`, ..."""
    for number in count(1):
        path = folder.with_name(f"{folder.name}_{number}") if number > 1 else folder
        try:
            path.mkdir(parents=True, exist_ok=True)
            taken = next((name for name in WRITTEN if (path / name).exists()), None)
            if not taken and _created(path / CLAIM, config):
                break
        except OSError as error:
            raise UserError(
                f"Cannot write in {path}: {error.strerror}. Choose another folder with "
                "hydra.run.dir=FOLDER."
            ) from error
        if not renumber:
            raise UserError(
                f"{path} already holds {taken or CLAIM}, and a run never writes over another's "
                "files. Name a new folder in hydra.run.dir, or delete that one first."
            )
    return path


def release(folder: Path) -> None:
    """Undo `claim` after a failure, unless something worth keeping was saved."""
    if not (folder / WRITTEN[0]).exists():
        with suppress(OSError):
            for file in [*folder.glob("tensorboard/events.*"), folder / CLAIM]:
                file.unlink()
            if (folder / "tensorboard").exists():
                (folder / "tensorboard").rmdir()
            folder.rmdir()


def _created(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    except OSError:  # a full disk leaves an empty file, which would keep the folder taken
        with suppress(OSError):
            path.unlink()
        raise
    return True
