"""The folder that the app works in: the user's uploads, and the runs."""

import filecmp
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from annlab.app.runs import SavedRun
from annlab.io.atomic import writing
from annlab.io.limits import check_limit
from annlab.settings.errors import UserError
from annlab.settings.runs import MODEL

UPLOADS, OUTPUTS = "uploads", "outputs"
LONGEST_STEM = 60  # letters; a whole path on Windows has 260, and a name on Linux 255 bytes
DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")


@dataclass(frozen=True)
class Workspace:
    """Paths are relative to `root`, with forward slashes, as the commands show them."""

    root: Path

    def find(self, path: str, folder: str) -> Path:
        """What a page names, if it is in `folder`."""
        parts = PureWindowsPath(path).parts
        inside = parts[:1] == (folder,) and ".." not in parts and ":" not in path
        if not (inside and (self.root / path).exists()):
            raise UserError(f"There is no {path!r} in {self.root / folder}. Was it moved?")
        return self.root / path

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> str:
        """Keep an upload. Another file of that name stays, and the new one is numbered."""
        folder, size = self.root / UPLOADS, 0
        with writing(folder):
            folder.mkdir(exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=folder) as drafts:
                with (draft := Path(drafts, "draft")).open("wb") as file:
                    async for chunk in chunks:
                        check_limit(name, size := size + len(chunk), "bytes")
                        file.write(chunk)
                first = folder / file_name(name)
                for number in count(1):
                    path = first.with_stem(f"{first.stem} ({number})") if number > 1 else first
                    if not path.exists() or filecmp.cmp(path, draft, shallow=False):
                        break
                if not path.exists():
                    draft.rename(path)
        return f"{UPLOADS}/{path.name}"

    def uploads(self) -> list[str]:
        """The latest first."""
        files = _latest_first([*filter(Path.is_file, self.root.glob(f"{UPLOADS}/[!.]*"))])
        return [f"{UPLOADS}/{file.name}" for file in files]

    def run(self, path: str) -> SavedRun:
        return SavedRun(path, self.find(f"{path}/{MODEL}", OUTPUTS).parent)

    def runs(self) -> list[SavedRun]:
        """The latest first: the app's, the command line's, and the jobs of its sweeps."""
        found = [p for depth in ("*", "*/*") for p in self.root.glob(f"{OUTPUTS}/{depth}/{MODEL}")]
        folders = [model.parent for model in _latest_first(found)]
        return [SavedRun(each.relative_to(self.root).as_posix(), each) for each in folders]


def file_name(name: str) -> str:
    """`name` without what a file system, a shell or a config would take for more than a name."""
    last = re.split(r"[/\\]", name)[-1]
    path = Path(re.sub(r'[\x00-\x1f<>:"|?*$`]', "_", last).strip(". ") or "table")
    stem = "_" * bool(DEVICES.match(path.name)) + path.stem[:LONGEST_STEM]
    return (stem + path.suffix[:10]).rstrip(". ")


def _latest_first(files: list[Path]) -> list[Path]:
    return sorted(files, key=lambda file: -file.stat().st_mtime)
