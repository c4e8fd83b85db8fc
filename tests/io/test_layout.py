"""Random tables in random layouts read back as they were; damaged ones never crash the reader."""

import contextlib
import csv
import io
import random

import openpyxl
import pandas as pd
import pytest

from annlab.data.table import read_table
from annlab.settings.errors import UserError

NAMES = ["Time", "Sample temp", "Mass", "Dose", "pH", "Água", "w/c", "Heat flow", "x1", "Yield"]
UNITS = ["min", "°C", "mg", "%", "kg/m3", "mg/L", "MPa", "µm"]
LABELS = ["None", "Fly ash", "Slag", "Co", "CO", "Façonné", "Type 2"]
TITLES = [
    [["Results of 4 March"]],
    [["Trial 12"], []],
    [["# Operator: A. Núñez"], ["# Rate: 10 K/min"]],
    [["Sample:", "blend 3"], ["Mass:", "10.2"], []],
]
FOOTERS = [[["End of report"]], [[], ["Page 2 of 2"]], [[], ["Checked by:", "AN"]], [[], []]]


def random_table(rng):
    count = rng.randint(4, 25)
    columns = {}
    for name in rng.sample(NAMES, rng.randint(2, 7)):
        scale, digits = 10 ** rng.randint(0, 5), rng.randint(0, 4)
        columns[name] = [round(rng.uniform(-0.2, 1) * scale, digits) for _ in range(count)]
    # One cell that shows which mark is the decimal one.
    columns[name][0] = 0.25
    if len(columns) > 3 and rng.random() < 0.4:
        columns[rng.choice(list(columns)[:-1])][rng.randrange(count)] = None
    table = pd.DataFrame(columns, dtype=float)
    if rng.random() < 0.5:
        table.insert(rng.randint(0, len(columns)), "Kind", rng.choices(LABELS, k=count))
    return table


def random_layout(rng, table, form):
    """The rows of a file that holds `table`, and the names that its columns should get."""
    decimal, thousands = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")])
    minus = rng.choice("--−")

    def cell(value):
        if isinstance(value, str) or pd.isna(value):
            return value if isinstance(value, str) else ""
        if form == "xlsx":
            return value
        text = f"{value:,.4f}".rstrip("0").rstrip(".")
        return text.translate({44: thousands, 46: decimal, 45: minus})

    names, header = list(table), [list(table)]
    if rng.random() < 0.4:
        units = ["" if name == "Kind" else rng.choice(UNITS) for name in names]
        template = rng.choice(["{}", "[{}]", "({})"])
        header.append([unit and template.format(unit) for unit in units])
        names = [f"{name} ({unit})" if unit else name for name, unit in zip(names, units)]
    body = [[cell(value) for value in row] for row in table.itertuples(index=False)]
    if rng.random() < 0.3:
        body.append(
            ["Mean", *(cell(table[n].mean()) if n != "Kind" else "" for n in list(table)[1:])]
        )
    middle = rng.randint(1, len(table) - 1)
    body[middle:middle] = rng.choice([[], [], [[]], [[], ["Page 1 of 2"], *header]])
    rows = [*rng.choice([[], *TITLES]), *header, *body, *rng.choice([[], *FOOTERS])]
    if form != "aligned" and rng.random() < 0.3:
        gap = rng.randint(0, len(names))
        rows = [[*row[:gap], "", *row[gap:]] if len(row) >= gap else row for row in rows]
    return rows, names


def save(rng, rows, form, path):
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(path)
        return
    width, text = max(map(len, rows)), io.StringIO()
    if form == "aligned":
        template = rng.choice(["{:>16}", "{:<16}"])
        text.writelines("".join(map(template.format, row)) + "\n" for row in rows)
    else:
        padded = rng.random() < 0.5
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(text, delimiter=form, quoting=quoting)
        writer.writerows(row + [""] * (width - len(row)) * padded for row in rows)
    encodings = ["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * ("−" not in text.getvalue())
    path.write_bytes(text.getvalue().encode(rng.choice(encodings)))


def random_file(seed, path):
    rng = random.Random(seed)
    table, form = random_table(rng), rng.choice([",", ";", "\t", "|", "aligned", "xlsx"])
    rows, names = random_layout(rng, table, form)
    save(rng, rows, form, path)
    return table.set_axis(names, axis=1)


def damage(seed, path):
    rng, raw = random.Random(seed), bytearray(path.read_bytes())
    pieces = [b"\n", b",", b";", b"\t", b'"', b"  ", b"Mean", b"1e999", b"-", b"#", b"\0", b"\xff"]
    for _ in range(rng.choice([1, 2, 5, 30])):
        start, other = rng.randint(0, len(raw)), rng.randint(0, len(raw))
        end = start + rng.choice([0, 0, 1, 1, 10, 80, 2000])
        raw[start:end] = rng.choice([b"", rng.choice(pieces), raw[other : other + 60]])
    path.write_bytes(raw)


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_layouts(tmp_path, first):
    for seed in range(first, first + 100):
        expected = random_file(seed, tmp_path / "table")
        found = read_table(tmp_path / "table")
        pd.testing.assert_frame_equal(
            found, expected, check_dtype=False, check_exact=True, obj=f"seed {seed}"
        )


def test_damaged_files_give_a_table_or_a_message(tmp_path):
    tables = 0
    for seed in range(300):
        random_file(seed, tmp_path / "table")
        damage(seed, tmp_path / "table")
        with contextlib.suppress(UserError):
            table = read_table(tmp_path / "table")
            assert len(table) and table.columns.is_unique
            tables += 1
    assert tables > 100
