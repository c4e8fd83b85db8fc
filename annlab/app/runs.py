"""What the pages show of a run, from the files in its folder."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from annlab.report.labels import number
from annlab.settings.runs import CONFIG, METRICS, MODEL
from annlab.settings.shell import words_of

HEADLINES = {
    "cv": "cross-validation",
    "test": "test rows",
    "validation": "validation rows",
    "train": "the training rows",
}


class Quantity(NamedTuple):
    """A target or an input, as a form asks about it."""

    name: str
    hint: str = ""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class SavedRun:
    path: str  # as `run=` takes it
    folder: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Empty for a model that came without scores."""
        with suppress(OSError, ValueError):
            return dict(json.loads((self.folder / METRICS).read_bytes()))
        return {}

    @property
    def scores(self) -> dict[str, dict[str, Any]]:
        """The headline's, by target."""
        targets = self.metrics.get("targets", {})
        return {name: subsets[self.metrics["headline"]] for name, subsets in targets.items()}

    @property
    def title(self) -> str:
        return ", ".join(self.scores) or self.folder.name

    @property
    def scored_on(self) -> str:
        return HEADLINES.get(self.metrics.get("headline", ""), "other rows")

    @property
    def saved(self) -> datetime:
        return datetime.fromtimestamp((self.folder / MODEL).stat().st_mtime)

    @cached_property
    def command(self) -> str:
        with suppress(OSError):
            config = (self.folder / CONFIG).read_text("utf-8", "replace")
            return "".join(re.findall("(?m)^# (annlab train.*)", config)[:1])
        return ""

    @property
    def settings(self) -> dict[str, str]:
        """Those that its command gives."""
        pairs = (word.partition("=") for word in words_of(self.command))
        return {key: value for key, equals, value in pairs if equals and key != "hydra.run.dir"}

    @property
    def parity_plots(self) -> list[str]:
        found = sorted(self.folder.glob("figures/regression*.png"))
        return [f"{self.path}/figures/{file.name}" for file in found]

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def quantities(self) -> tuple[list[Quantity], list[Quantity]]:
        """The targets, and the inputs with their ranges."""
        from annlab.model.file import load

        model, inputs = load(self.folder), []
        for each, place in zip(model.encoding.inputs, model.encoding.slices.values()):
            ends = (model.domain.low, model.domain.high) if model.domain and not each.levels else ()
            hint = " to ".join(number(end[place.start], 4) for end in ends)
            inputs.append(Quantity(each.name, hint, each.levels))
        return [Quantity(name) for name in model.targets], inputs


def differing_settings(runs: list[SavedRun]) -> dict[str, list[str]]:
    """Each run's value of the settings that are not the same in all; "" for the default."""
    keys = dict.fromkeys(key for run in runs for key in run.settings)
    values = {key: [run.settings.get(key, "") for run in runs] for key in keys}
    return {key: own for key, own in values.items() if len(set(own)) > 1}


def scored_alike(runs: list[SavedRun]) -> bool:
    """Whether all held out the same rows, so that their scores differ only by their models."""
    return len({run.metrics.get("standing", {}).get("rows", run.path) for run in runs}) == 1
