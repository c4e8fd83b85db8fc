"""Each action is an `annlab` command in a process of its own, which outlives the tab and the app.

All that is known of it is in a numbered folder: its words, what it printed, and how it ended.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from annlab.app.runner import CANCEL, LOCK, STATUS, WORDS
from annlab.app.workspace import OUTPUTS
from annlab.io.atomic import write_file, writing
from annlab.settings.errors import UserError
from annlab.settings.shell import command_line

FOLDER = f"{OUTPUTS}/app"
PRINTED, ERRORS = "printed.txt", "errors.txt"
MOST_RUNNING = 4
PROGRESS = re.compile(r"[^\r\n]*\r")  # a line that the next one replaces


@dataclass(frozen=True)
class Job:
    folder: Path
    process: subprocess.Popen[bytes] | None  # if this app started it

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @cached_property
    def words(self) -> list[str]:
        return list(json.loads((self.folder / WORDS).read_bytes()))

    @property
    def verb(self) -> str:
        return "suggest" if self.setting("suggest") else self.words[0]

    @property
    def command(self) -> str:
        return command_line(["annlab", *self.words])

    @property
    def started(self) -> datetime:
        return datetime.fromtimestamp((self.folder / WORDS).stat().st_mtime)

    def setting(self, key: str) -> str:
        return next((w.partition("=")[2] for w in self.words if w.startswith(f"{key}=")), "")

    @cached_property
    def state(self) -> str:
        """running, done, cancelled or failed"""
        starting = self.process is not None and self.process.poll() is None
        if not self._text(STATUS) and (starting or _is_held(self.folder / LOCK)):
            return "running"
        if self._text(STATUS) == "0":
            return "done"
        return "cancelled" if (self.folder / CANCEL).exists() else "failed"

    @property
    def printed(self) -> str:
        return self._text(PRINTED)

    @property
    def remarks(self) -> list[str]:
        """The sentences among what it printed: not its table, nor where it saved its file."""
        lines = [re.sub(r"^\w+  +", "", line) for line in self.printed.splitlines()]
        sentences = [line for line in lines if re.fullmatch(r'\S.*[."]', line) and "  " not in line]
        return [line for line in sentences if self.setting("output") not in line]

    @property
    def errors(self) -> str:
        return PROGRESS.sub("", self._text(ERRORS)).strip().removeprefix("Error: ")

    @property
    def run(self) -> str:
        """The run that it uses, or that it has saved."""
        saved = re.findall(r"(?m)^Saved {5}(.+)", self.printed) if self.verb == "train" else []
        return Path(saved[-1]).as_posix() if saved else self.setting("run")

    @property
    def progress(self) -> tuple[str, int | None]:
        """What it is doing, and how many percent of that are done, if it says."""
        if (self.folder / CANCEL).exists():
            return "Stopping", None
        if self.verb != "train":
            return "Working", None
        if re.search("(?m)^Model  ", self.printed):
            return "Drawing the report", None
        lines = [*filter(None, map(str.strip, PROGRESS.findall(self._text(ERRORS))))]
        line = lines[-1] if lines else "Training" if self.printed else "Reading the table"
        percent = re.search(r"(\d+)%", line)
        return line, int(percent[1]) if percent else None

    def cancel(self) -> None:
        if self.state == "running":
            write_file(self.folder / CANCEL, "")

    def _text(self, name: str) -> str:
        with suppress(OSError):
            return (self.folder / name).read_bytes().decode(errors="replace").replace("\r\n", "\n")
        return ""


@dataclass(frozen=True)
class Jobs:
    root: Path
    _processes: dict[int, subprocess.Popen[bytes]] = field(default_factory=dict)
    _starting: Lock = field(default_factory=Lock)

    def get(self, number: int) -> Job:
        if not (self.root / FOLDER / str(number) / WORDS).is_file():
            raise UserError(f"There is no action {number} in {self.root / FOLDER}.")
        return Job(self.root / FOLDER / str(number), self._processes.get(number))

    def all(self) -> list[Job]:
        """The latest first."""
        names = [path.parent.name for path in self.root.glob(f"{FOLDER}/*/{WORDS}")]
        return [self.get(n) for n in sorted(map(int, filter(str.isdecimal, names)), reverse=True)]

    def running(self) -> list[Job]:
        return [job for job in self.all() if job.state == "running"]

    def start(self, words: list[str], output: str = "") -> Job:
        """Run `annlab WORDS`, and have it write any `output` in the job's folder.

        A second click finds the job that the first began.
        """
        with self._starting, writing(self.root / FOLDER):
            running = self.running()
            for job in running:
                if [word for word in job.words if not word.startswith("output=")] == words:
                    return job
            if len(running) >= MOST_RUNNING:
                raise UserError(f"{len(running)} actions are running. Wait for one, or cancel it.")
            folder = self._new_folder()
            words = words + [f"output={FOLDER}/{folder.name}/{output}"] * bool(output)
            write_file(folder / WORDS, json.dumps(words))
            with (folder / PRINTED).open("wb") as out, (folder / ERRORS).open("wb") as errors:
                self._processes[int(folder.name)] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "annlab.app.runner", str(folder)],
                    cwd=self.root,
                    env=os.environ | {"PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=errors,
                    start_new_session=True,  # so that it hears no Ctrl-C; on Windows, the next line
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            return self.get(int(folder.name))

    def _new_folder(self) -> Path:
        """Another app may work in the same place."""
        for number in count(max((job.number for job in self.all()), default=0) + 1):
            with suppress(FileExistsError):
                (folder := self.root / FOLDER / str(number)).mkdir(parents=True)
                break
        return folder


def _is_held(lock: Path) -> bool:
    """The system lifts the lock of a process that has died."""
    with suppress(Timeout), FileLock(lock).acquire(blocking=False):
        return False
    return True
