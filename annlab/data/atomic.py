"""Files appear whole or not at all."""

import os
from pathlib import Path

from annlab.settings.errors import UserError


def write_file(path: Path, content: str | bytes) -> None:
    """Write `content` (text as UTF-8) beside `path`, then move it into place."""
    raw = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a move would destroy a pipe or a device
            path.write_bytes(raw)
            return
        partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(raw)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. Close it in other programs, free some space "
            "or choose another folder."
        ) from error
