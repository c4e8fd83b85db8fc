"""The figures/ folder: each figure is drawn once, and one that fails costs no other."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from annlab.io.write import table_bytes
from annlab.model.model import Model
from annlab.report.failures import Failures
from annlab.report.figures.plot import Plot
from annlab.report.folder import INDEX
from annlab.report.labels import label
from annlab.report.saving import as_png, figure_files, file_names
from annlab.report.style import COLUMN, add_title

PIXELS = 126  # of the page, for an inch of a figure


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    size: tuple[int, int]  # on the page
    narrow: bool


@dataclass
class Gallery:
    formats: list[str]
    simulated: bool
    failures: Failures
    titles: dict[str, str] = field(default_factory=dict)  # by what follows the - in a name
    pictures: list[Picture] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)  # by name in the report's folder

    def add(self, name: str, draw: Callable[..., Plot | None], *arguments: Any) -> Picture | None:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
                if (plot := draw(*arguments)) is None:
                    return None
                add_title(plot.figure, title := self.titles.get(name.partition("-")[2], ""))
                files = figure_files(plot.figure, plot.numbers, self.formats, self.simulated)
        except Exception as error:
            self.failures.add(f"The figure {name}", error)
            return None
        self.contents |= {f"figures/{name}.{kind}": content for kind, content in files.items()}
        width, height = plot.figure.get_size_inches()
        size = round(PIXELS * width), round(PIXELS * height)
        caption = "Simulated data. " * self.simulated + f"{title}. " * bool(title) + plot.caption
        self.pictures.append(Picture(name, caption, files["png"], size, width <= COLUMN))
        return self.pictures[-1]

    def index(self, before: Iterable[Sequence[str]] = ()) -> bytes:
        rows = [*before, *((picture.name, picture.caption) for picture in self.pictures)]
        return table_bytes(pd.DataFrame(rows, columns=["figure", "caption"]), Path(INDEX))

    def embedded(self, room: int) -> dict[str, str]:
        """The PNGs in base64, within `room` bytes: at half size if need be, and then fewer."""
        halve = sum(len(picture.png) for picture in self.pictures) * 4 / 3 > room
        found = {}
        for picture in self.pictures:
            png = picture.png
            if halve:
                png = as_png(Image.open(io.BytesIO(png)).convert("RGB").reduce(2), 150)
            if len(text := base64.b64encode(png).decode()) <= room:
                found[picture.name], room = text, room - len(text)
        return found


def target_titles(model: Model) -> dict[str, str]:
    """With several targets, each figure says whose it is."""
    ends = file_names(model.targets) if len(model.targets) > 1 else {}
    return {end: label(target) for target, end in ends.items()}
