"""Files appear whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annlab.settings.errors import UserError


def write_file(path: Path, content: str | bytes) -> None:
    """Write `content` (text as UTF-8) beside `path`, then move it into place."""
    raw = content.encode() if isinstance(content, str) else content
    with writing(path):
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


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure on the way to `path`, such as one in a library's temporary file."""
    try:
        yield
    except OSError as error:
        remedy = "Close it in other programs, or choose another folder."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Free some space there and in the temporary folder, or choose another disk."
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier version is kept. {remedy}"
        ) from error
