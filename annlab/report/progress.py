"""A progress bar for a long fit in Python, where someone is watching."""

import sys
from threading import Event, Thread
from typing import Self

from tqdm import tqdm

from annlab.fitting.fit import Observer

PATIENCE = 2.0  # seconds before the bar appears


class ProgressBar(Observer):
    """On a terminal or in a notebook; silent if the output goes to a file or another program."""

    def __init__(self, wanted: bool = True) -> None:
        super().__init__()
        watched = sys.stderr and (sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__)
        self._done, self._finished = 0.0, Event()
        self._clock = Thread(target=self._tick, daemon=True)
        self._bar = tqdm(
            total=1.0,
            bar_format="Training {percentage:3.0f}% |{bar:30}| {elapsed}",
            disable=not (wanted and watched),
            delay=PATIENCE,
            miniters=0,
            leave=False,
        )

    def __enter__(self) -> Self:
        self._clock.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._clock.join()
        self._bar.close()

    def progress(self, done: float) -> None:
        self._done = max(done, self._done)  # a further fit, to settle outliers, starts at zero

    def _tick(self) -> None:
        while not self._finished.wait(PATIENCE / 4):
            self._bar.update(self._done - self._bar.n)
