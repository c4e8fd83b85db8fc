"""A job's process: `annlab` with the words in a folder, until it ends or is cancelled.

Windows cannot send Ctrl-C to one process, so a file asks for it, and the process interrupts itself.
"""

import io
import json
import os
import runpy
import signal
import sys
import time
from _thread import interrupt_main
from pathlib import Path
from threading import Thread

from filelock import FileLock

WORDS, STATUS, CANCEL, LOCK = "command.json", "status.txt", ".cancel", ".lock"
PAUSE, GRACE = 0.1, 5.0  # seconds: between looks, and for the command to clear its folder


class _Watched(io.TextIOWrapper):
    """Someone reads it as it is written, so progress comes as often as on a terminal."""

    def isatty(self) -> bool:
        return True


def run(folder: Path) -> None:
    with FileLock(folder / LOCK):
        sys.argv = ["annlab", *json.loads((folder / WORDS).read_bytes())]
        sys.stderr = _Watched(sys.stderr.buffer, "utf-8", line_buffering=True)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        Thread(target=_stop_when_asked, args=[folder], daemon=True).start()
        try:
            runpy.run_module("annlab", run_name="__main__")
        except SystemExit as ended:
            (folder / STATUS).write_text(str(ended.code))


def _stop_when_asked(folder: Path) -> None:
    while not (folder / CANCEL).exists():
        time.sleep(PAUSE)
    deadline = time.monotonic() + GRACE
    interrupt_main()
    while time.monotonic() < deadline:
        time.sleep(PAUSE)
        # A training takes the first Ctrl-C as a wish to save what it has, and quits at the second.
        if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            interrupt_main()
    os._exit(130)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
