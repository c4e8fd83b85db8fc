"""The figures/ folder: each figure is drawn once, and one that fails costs no other."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence, Sized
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
TAG_BYTES = 300  # at most, around a file in the page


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

    def embedded(self, room: int) -> dict[str, dict[str, str]]:
        """The page's `images` and `numbers` in base64, within `room` bytes.

        The PNGs are at half size if need be, and then fewer. The CSVs, shortest first, get half
        of what is left, so that an optimum can still join the page.
        """
        pngs = {picture.name: picture.png for picture in self.pictures}
        if sum(map(len, pngs.values())) * 4 / 3 > room:
            pngs = {name: _halved(png) for name, png in pngs.items()}
        images = _within(room, pngs.items())
        csvs = sorted(((n, self.contents[f"figures/{n}.csv"]) for n in images), key=_length)
        left = room - sum(map(_length, images.items()))
        return {"images": images, "numbers": _within(left // 2, csvs)}


def _halved(png: bytes) -> bytes:
    return as_png(Image.open(io.BytesIO(png)).convert("RGBA").reduce(2), 150)


def _length(file: tuple[str, Sized]) -> int:
    return len(file[1]) + TAG_BYTES


def _within(room: int, files: Iterable[tuple[str, bytes]]) -> dict[str, str]:
    found = {}
    for name, content in files:
        text = base64.b64encode(content).decode()
        if (length := _length((name, text))) <= room:
            found[name], room = text, room - length
    return found


def target_titles(model: Model) -> dict[str, str]:
    """With several targets, each figure says whose it is."""
    ends = file_names(model.targets) if len(model.targets) > 1 else {}
    return {end: label(target) for target, end in ends.items()}
