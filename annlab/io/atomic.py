"""Files appear whole or not at all, and several appear together or not at all."""

import errno
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from annlab.settings.errors import UserError

PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # seconds; on Windows a virus scanner holds new files briefly


def write_file(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8."""
    write_files({path: content.encode() if isinstance(content, str) else content})


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each beside its place, then move them all in. A mode stays, and so does a link."""
    with ExitStack() as drafts, ExitStack() as undo:
        moves = {}
        for path, content in contents.items():
            with writing(path):
                if path.exists() and not path.is_file():  # a move would destroy a pipe or a device
                    path.write_bytes(content)
                else:
                    moves[path] = drafts.enter_context(_draft(path, content))
        for path, (draft, real) in moves.items():
            with writing(path):
                earlier = real.read_bytes() if real.exists() and len(moves) > 1 else None
                _move(draft, real)
            undo.callback(_restore, real, earlier)
        undo.pop_all()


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


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[tuple[Path, Path]]:
    """A temporary file with `content`, and the file that it is to replace."""
    real = Path(os.path.realpath(path))
    draft = real.with_name(f".{real.name}.{os.getpid()}.partial")
    real.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.touch(0o600 if real.exists() else 0o666)
        draft.write_bytes(content)
        with suppress(OSError):  # the file is new, or its disk has no modes
            shutil.copymode(real, draft)
        yield draft, real
    finally:
        with suppress(OSError):
            draft.unlink()


def _move(draft: Path, path: Path) -> None:
    for pause in PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def _restore(path: Path, earlier: bytes | None) -> None:
    if earlier is None:
        path.unlink()
    else:
        write_file(path, earlier)
