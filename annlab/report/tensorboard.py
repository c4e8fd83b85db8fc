"""A run's curves, settings, scores and main figures, for TensorBoard.

Events go straight to the file: a writer's queue and thread would cost more than a small fit.
"""

import os
import struct
import time
from contextlib import suppress
from dataclasses import asdict
from math import isfinite, nan
from pathlib import Path
from threading import Lock
from typing import Any, Self
from uuid import uuid4

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from annlab.model.run import Run

CURVES = {
    "train": "mse_train",
    "validation": "mse_validation",
    "test": "mse_test",
    "damping": "damping",
    "gradient": "gradient",
    "effective": "effective_parameters",
    "fails": "validation_failures",
}


class Board:
    """Any thread may add to it. A full disk loses curves, and leaves the training alone."""

    def __init__(self, run_folder: Path) -> None:
        name = f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._path, self._lock = run_folder / "tensorboard" / name, Lock()
        self._writer: RecordWriter | None = None

    def __enter__(self) -> Self:
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            self._writer = RecordWriter(self._path.open("wb", buffering=0))
        self._add(file_version="brain.Event:2")
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._writer:
                self._writer.close()
            self._writer = None

    def add_epoch(self, target: str, record: dict[str, float]) -> None:
        known = [key for key in CURVES if isfinite(record.get(key, nan))]
        values = {f"{target}/{CURVES[key]}": record[key] for key in known}
        self._add_numbers(values, int(record["epoch"]))

    def add_summary(self, run: Run, swept: dict[str, str]) -> None:
        """The settings and final scores, which the hparams view compares between runs."""
        settings = asdict(run.settings)
        chosen = {key: settings[key] for key in ("seed", "repeats")}
        for part in ("dataset", "model", "optimizer", "split"):
            chosen |= {f"{part}.{key}": value for key, value in settings[part].items()}
        layers = run.settings.model.layers or ()
        chosen |= {"model.hidden": layers[0]} if len(layers) == 1 else {}
        chosen = swept | {"data": run.dataset.source, "simulated": run.dataset.simulated} | chosen
        plain = {k: v if isinstance(v, int | float) else str(v) for k, v in chosen.items()}
        # Without an id, runs that agree in these are averaged into one row.
        trial = f"{self._path.parents[1].name} ({uuid4().hex[:8]})"
        self._add(summary=hparams_pb(plain, trial_id=trial))
        self._add_numbers(
            {
                f"final/{target}/{subset}_{name}": scores[name]
                for target, subsets in run.metrics["targets"].items()
                for subset, scores in subsets.items()
                for name in ("rmse", "r2")
                if scores[name] is not None
            }
        )

    def add_figures(self, figures: dict[str, Path]) -> None:
        for name, path in figures.items():
            png = path.read_bytes()
            width, height = struct.unpack(">II", png[16:24])  # in a PNG's first chunk
            image = Summary.Image(width=width, height=height, encoded_image_string=png)
            self._add(summary=Summary(value=[Summary.Value(tag=f"figures/{name}", image=image)]))

    def _add_numbers(self, values: dict[str, float], step: int = 0) -> None:
        numbers = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._add(step=step, summary=Summary(value=numbers))

    def _add(self, **content: Any) -> None:
        with self._lock, suppress(OSError):
            if self._writer:
                self._writer.write(Event(wall_time=time.time(), **content).SerializeToString())
