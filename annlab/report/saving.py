"""A figure becomes files: a PNG, other formats on request, and its numbers as CSV."""

import io
import re
import unicodedata
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from annlab.io.atomic import write_files
from annlab.io.write import table_bytes
from annlab.report.style import GREY, make_room
from annlab.settings.explain import figure_format

TIFF_DPI = 600  # what journals ask of a figure with both lines and shading


def save_figure(figure: Figure, numbers: pd.DataFrame, path: Path, simulated: bool = False) -> None:
    """Write the PNG at `path`, with the CSV beside it."""
    contents = figure_files(figure, numbers, (), simulated)
    write_files({path.with_suffix(f".{kind}"): content for kind, content in contents.items()})


def figure_file(figure: Figure, path: Path, simulated: bool = False) -> bytes:
    """The content of one file, in the format of its suffix."""
    kind = figure_format(path)
    return figure_files(figure, pd.DataFrame({"": [0]}), [kind], simulated)[kind]


def figure_files(
    figure: Figure, numbers: pd.DataFrame, formats: Collection[str], simulated: bool
) -> dict[str, bytes]:
    """The content of the PNG, the CSV and any other `formats`, by suffix."""
    if simulated:
        width, height = figure.get_size_inches()
        figure.text(1 - 0.02 / width, 1 - 0.05 / height, "Simulated data", rotation=90, ha="right",
                    va="top", color=GREY, size=6.5, style="italic")  # fmt: skip
        numbers = numbers.assign(data_origin="simulated")
    canvas = FigureCanvasAgg(figure)
    make_room(figure)
    canvas.draw()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    contents = {"png": as_png(pixels, figure.dpi), "csv": table_bytes(numbers, Path("figure.csv"))}
    if "tiff" in formats:
        contents["tiff"] = _as_tiff(figure)
    for kind in set(formats) - set(contents):
        buffer = io.BytesIO()
        undated = {"Date" if kind == "svg" else "CreationDate": None}
        figure.savefig(buffer, format=kind, metadata=undated)
        contents[kind] = buffer.getvalue()
    return contents


def as_png(image: Image.Image, dpi: float) -> bytes:
    """An opaque RGBA image with 256 colours, which is quicker to write and half the size.

    Most of a figure is white paper. That keeps the first colour, and only the ink is quantised.
    """
    pixels = np.asarray(image).view(np.uint32)[..., 0]
    inked = pixels != 0xFFFFFFFF
    ink = Image.fromarray(pixels[inked].view(np.uint8).reshape(1, -1, 4)).convert("RGB")
    ink = ink.quantize(255, Image.Quantize.FASTOCTREE)
    indices = np.zeros(pixels.shape, np.uint8)
    indices[inked] = np.asarray(ink)[0] + 1
    indexed, buffer = Image.fromarray(indices), io.BytesIO()
    indexed.putpalette([255, 255, 255, *(ink.getpalette() or [])][: 3 * 256])
    indexed.save(buffer, "png", compress_level=1, compress_type=zlib.Z_RLE, dpi=(dpi, dpi))
    return buffer.getvalue()


def _as_tiff(figure: Figure) -> bytes:
    """RGB without transparency, compressed without loss."""
    drawn, buffer = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="tiff", dpi=TIFF_DPI)
    Image.open(drawn).convert("RGB").save(
        buffer, "tiff", compression="tiff_lzw", dpi=(TIFF_DPI, TIFF_DPI)
    )
    return buffer.getvalue()


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that is safe in a file's name and distinct even where case is ignored."""
    found: dict[str, str] = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        safe = stem = re.sub(r"[^a-z0-9]+", "_", letters.lower())[:40].strip("_") or "column"
        count = 1
        while safe in found.values():
            count += 1
            safe = f"{stem}_{count}"
        found[name] = safe
    return found
