"""While training runs: curves for TensorBoard, and a line of progress once the work is long."""

import sys
from threading import Event, Thread
from time import monotonic
from typing import Self

from annlab.fitting.fit import Observer
from annlab.report.tensorboard import Board

PATIENCE = 2.0  # seconds of silence before the first line
PAUSES = {True: 0.5, False: 10.0}  # between lines: on a terminal, and in a log


class LiveObserver(Observer):
    def __init__(self, board: Board, interrupt: Event) -> None:
        self.board, self.interrupt = board, interrupt
        self._done, self._latest, self._finished = 0.0, "", Event()
        self._reporter = Thread(target=self._report, daemon=True)

    def __enter__(self) -> Self:
        self._reporter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._reporter.join()

    def progress(self, done: float) -> None:
        self._done, self._latest = max(done, self._done), ""  # a further fit starts at zero

    def epoch(self, target: str, record: dict[str, float]) -> None:
        self.board.add_epoch(target, record)
        self._latest = f", epoch {record['epoch']:.0f}, training MSE {record['train']:.4g}"

    def _report(self) -> None:
        start, terminal, pause = monotonic(), sys.stderr.isatty(), PATIENCE
        while not self._finished.wait(pause):
            done = min(self._done, 0.99)  # not rounded up to 100% while work is left
            line = f"Training: {done:.0%} after {monotonic() - start:.0f} s{self._latest}"
            if self._done > 1 - 1e-9:
                line = f"Trained; scoring and saving after {monotonic() - start:.0f} s"
            if self.interrupt.is_set():
                line = "Stopping, to save the best model so far. Ctrl-C again quits."
            print(f"{line:<70}" if terminal else line, end="\n\r"[terminal], file=sys.stderr)
            pause = PAUSES[terminal]
        if terminal and pause != PATIENCE:
            print(" " * 70, end="\r", file=sys.stderr)
