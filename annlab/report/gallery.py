"""The figures/ folder: each figure is drawn once, and one that fails costs no other."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from annlab.data.write import write_table
from annlab.report.failures import Failures
from annlab.report.figures.plot import Plot
from annlab.report.saving import as_png, save_figure
from annlab.report.style import COLUMN
from annlab.settings.explain import FORMATS

INDEX = "captions.csv"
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
    folder: Path
    formats: list[str]
    simulated: bool
    failures: Failures
    pictures: list[Picture] = field(default_factory=list)

    def clear(self) -> None:
        """Remove the figures that the last report listed. Files that a user added stay."""
        if (self.folder / INDEX).is_file():
            text = (self.folder / INDEX).read_text("utf-8", errors="replace")
            names = {line.partition(",")[0] for line in text.splitlines()[1:]}
            for path in self.folder.iterdir():
                if path.stem in names and path.suffix[1:] in (*FORMATS, "csv"):
                    try:
                        path.unlink()
                    except OSError as error:  # such as a CSV that is open in Excel
                        self.failures.add(f"A fresh {path.name}", error)

    def add(self, name: str, draw: Callable[..., Plot | None], *arguments: Any) -> Picture | None:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
                if (plot := draw(*arguments)) is None:
                    return None
                path = self.folder / f"{name}.png"
                png = save_figure(plot.figure, plot.numbers, path, self.formats, self.simulated)
        except Exception as error:
            self.failures.add(f"The figure {name}", error)
            return None
        width, height = plot.figure.get_size_inches()
        size = round(PIXELS * width), round(PIXELS * height)
        caption = "Simulated data. " * self.simulated + plot.caption
        self.pictures.append(Picture(name, caption, png, size, width <= COLUMN))
        return self.pictures[-1]

    def write_index(self) -> None:
        rows = [(picture.name, picture.caption) for picture in self.pictures]
        write_table(pd.DataFrame(rows, columns=["figure", "caption"]), self.folder / INDEX)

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
