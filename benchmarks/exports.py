"""Each export's size, and how far its intervals are from those of `predict`.

python -m benchmarks.exports RUN [RUN ...] [--rows 50]

The rows are new, and in the domain. A gap is the larger error of an interval's two ends, as a
percentage of its half-width. It needs Octave, LibreOffice, Chromium and playwright.
"""

import argparse
import io
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import load_workbook
from playwright.sync_api import sync_playwright

from annlab.exchange.distil import points_in
from annlab.exchange.excel import FIRST, MANY, excel_bytes
from annlab.exchange.matlab import matlab_source
from annlab.exchange.profiler import profiler_html, with_presets
from annlab.exchange.python import python_source
from annlab.model.file import load
from annlab.model.model import Model

# Each runs an export on the rows, in a folder, and returns (rows, targets, lower and upper).


def in_numpy(source: str, model: Model, rows: pd.DataFrame, folder: Path) -> Any:
    exec(source, names := dict[str, Any]())
    return np.stack(names["predict_interval"](rows), -1)


def in_octave(source: str, model: Model, rows: pd.DataFrame, folder: Path) -> Any:
    (folder / "fit.m").write_text(source, "utf-8")
    (folder / "rows.json").write_text(rows.to_json(orient="values", double_precision=15), "utf-8")
    script = "r = jsondecode(fileread('rows.json')); if iscell(r), r = [r{:}]'; end; "
    script += "[y, low, high] = fit(r); printf('%.17g ', permute(cat(3, low, high), [3, 2, 1]))"
    command = ["octave", "--norc", "--no-history", "--quiet", "--eval", script]
    return subprocess.check_output(command, cwd=folder, text=True).split()


def in_libreoffice(content: bytes, model: Model, rows: pd.DataFrame, folder: Path) -> Any:
    book = load_workbook(io.BytesIO(content))
    for cells, values in zip(book[MANY].iter_rows(FIRST + 1), rows.to_numpy().tolist()):
        for cell, value in zip(cells, values):
            cell.value = value
    book.save(folder / "typed.xlsx")
    command = ["soffice", f"-env:UserInstallation={(folder / 'office').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", "done", "typed.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    path = folder / "done/typed.xlsx"
    done = pd.read_excel(path, MANY, skiprows=FIRST - 1, nrows=len(rows), engine="calamine")
    return done.iloc[:, rows.shape[1] : -1].to_numpy().reshape(len(rows), -1, 3)[..., 1:]


def in_chromium(html: str, model: Model, rows: pd.DataFrame, folder: Path) -> Any:
    found, read = [], "all => all.map(({ dataset }) => [dataset.low, dataset.high])"
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    presets = dict(zip(map(str, range(len(rows))), model.encoding.encode(rows)))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.set_content(with_presets(html, presets))
        for name in presets:
            page.get_by_label("Set to").select_option(name)
            found.append(page.locator("output").evaluate_all(read))
    return found


EXPORTS: dict[str, Any] = {
    "python": (python_source, in_numpy),
    "matlab": (lambda model: matlab_source(model, "fit"), in_octave),
    "excel": (excel_bytes, in_libreoffice),
    "profiler": (lambda model: profiler_html(model, {}), in_chromium),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--rows", type=int, default=50)
    given = parser.parse_args()
    for run in given.runs:
        model = load(run)
        points = points_in(model, given.rows, np.random.default_rng(0))
        wanted, rows = np.stack(model.interval(points)[1:], -1), model.encoding.decode(points)
        for name, (write, compute) in EXPORTS.items():
            start, content = process_time(), write(model)
            seconds = process_time() - start
            with TemporaryDirectory() as folder:
                found = np.array(compute(content, model, rows, Path(folder)), float)
            gaps = (
                200 * np.abs(found.reshape(wanted.shape) - wanted).max(2) / np.ptp(wanted, axis=2)
            )
            print(
                f"{run}  {name:8}  {len(content) / 1e6:.2f} MB in {seconds:.2f} s;  "
                f"gap: median {np.median(gaps):.1e}%, worst {gaps.max():.1e}%"
            )


if __name__ == "__main__":
    main()
