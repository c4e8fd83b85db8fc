"""Where a run is."""

from pathlib import Path


def folder_of(run: str) -> Path:
    """`run=` names a folder, or the model's file in it."""
    path = Path(run).expanduser()
    return path.parent if path.is_file() else path
