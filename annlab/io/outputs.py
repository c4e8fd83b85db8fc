"""A file is replaced only on request, or if annlab wrote it and it is untouched since.

A hidden file in the folder holds the checksum and name of each file that annlab wrote there. So
the knowledge is shared by all runs and verbs, and goes with a folder that is copied or moved.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from annlab.io.atomic import write_files, writing
from annlab.settings.errors import UserError
from annlab.settings.runs import CHECKSUMS, protect


def output_file(
    path: Path, overwrite: bool, run: str | None, source: str | None = None
) -> Callable[[bytes], None]:
    """Check a verb's output before the work, and return the function that saves it."""
    if path.exists() and not path.is_file():  # a pipe or a device has nothing to lose
        return lambda content: write_files({path: content})
    protect([path], run, source)
    real = Path(os.path.realpath(path))
    check_replaceable(real.parent, [real.name], overwrite)
    return lambda content: replace_files(real.parent, {real.name: content}, overwrite)


def replace_files(folder: Path, contents: Mapping[str, bytes], overwrite: bool) -> None:
    """All of them or none. Their names start in `folder`, with forward slashes."""
    changed = [name for name in contents if _content(folder / name) != contents[name]]
    check_replaceable(folder, changed, overwrite)
    write_files({folder / name: content for name, content in contents.items()})
    record(folder, contents)


def check_replaceable(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    theirs = [n for n in names if not overwrite and _content(folder / n) and not is_ours(folder, n)]
    if theirs:
        others = f" The same goes for {', '.join(theirs[1:])}." * (len(theirs) > 1)
        raise UserError(
            f"{folder / theirs[0]} already exists, and annlab did not write it or it has been "
            f"changed since.{others} Choose another output, or add overwrite=true to replace it."
        )


def is_ours(folder: Path, name: str) -> bool:
    return _line(name, _content(folder / name)) in recorded(folder)


def record(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Lines are only ever added, so that verbs which run side by side lose none."""
    lines = {_line(*entry) for entry in contents.items()} - recorded(folder)
    with suppress(OSError), (folder / CHECKSUMS).open("ab") as file:  # at worst we ask next time
        file.write(b"".join(sorted(lines)))


def recorded(folder: Path) -> set[bytes]:
    with suppress(OSError):
        return set((folder / CHECKSUMS).read_bytes().splitlines(keepends=True))
    return set()


def _line(name: str, content: bytes) -> bytes:
    return os.fsencode(f"{hashlib.sha256(content).hexdigest()}  {name}\n")


def _content(path: Path) -> bytes:
    with writing(path):
        return path.read_bytes() if path.is_file() else b""
