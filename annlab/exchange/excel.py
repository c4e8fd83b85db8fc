"""A model as a workbook of live formulas: a calculator for one case, and a sheet for many.

Each case has a row in every band of the sheet of steps, the calculator's first.
Only the results are stored.
"""

import io
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name, xl_range

from annlab.constraints.constraint import obeyed
from annlab.constraints.moves import Moves
from annlab.exchange.book import BOLD, CHECK, HEADING, RIGHT, TYPE_HERE, WARNING, Book
from annlab.exchange.checks import EXTRAPOLATION, OK, OUTLIER, UNUSABLE, checked, labels_range
from annlab.exchange.formulas import Cell, Formulas, for_case
from annlab.exchange.interval import has_interval, interval_steps
from annlab.exchange.source import about, ranges
from annlab.model.model import Model

MOST_NUMBERS = 500_000  # in steps that give intervals
# The sheet for many cases has as many rows as these cells and formulas of the steps allow.
ROWS, MOST_CELLS, MOST_FORMULAS = (1000, 500, 200, 100, 50, 20), 1_500_000, 60_000
FIRST = 4  # the row, from 0, of the first target, and of the first of many cases
MANY = "Many rows"


def excel_bytes(
    model: Model, errors: Mapping[str, float] | None = None, cautions: Sequence[str] = ()
) -> bytes:
    """`errors` has each target's RMSE on unseen rows, if it is known."""
    buffer = io.BytesIO()
    # Rows are then written in order, and the cells that an array formula fills are left out.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        calculator = Calculator(
            model, Workbook(buffer, {"constant_memory": True, "tmpdir": folder})
        )
        calculator.front(errors or {}, cautions)
        calculator.many()
        calculator.steps()
        calculator.constants()
        try:
            calculator.book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the system's own error, such as a full disk
    return buffer.getvalue()


class Calculator(Book):
    def __init__(self, model: Model, book: Any) -> None:
        super().__init__(book)
        self.model, self.work = model, Formulas()
        work, steps, inputs = self.work, interval_steps(model, MOST_NUMBERS), model.encoding.inputs
        work.stored["typed"] = work.gathered("As typed", [("", 1)] * len(inputs))
        self.checks = checked(model, work)
        self.ends = ["total", "low", "high"] if has_interval(steps) else ["total"]
        self.unchecked = len(work.bands)  # the bands from here on need usable inputs
        work.let(
            "total", work.table(np.zeros(len(model.targets)), "zero"), len(model.targets), "Start"
        )
        work.run(steps, [*self.ends, "unsure"])
        widths = [width for band in work.bands for _, width in band.parts]
        room = min(MOST_CELLS / sum(widths), MOST_FORMULAS / len(widths))
        self.count = next((count for count in ROWS if count <= room), ROWS[-1])
        self.first_input = FIRST + len(model.targets) + 2

        self.start, self.verdict = [None] * len(inputs), ""
        self.values: list[list[Any]] = [["", "", ""] for _ in model.targets]
        self.numbers: list[dict[str, Any]] = [RIGHT] * len(model.targets)
        if model.domain:
            row, seen = _central_row(model), model.evaluate(model.domain.anchors[:200])
            self.start = model.encoding.decode(row).replace({np.nan: None}).iloc[0].tolist()
            self.values = np.vstack(model.interval(row)).T.tolist()
            self.numbers = [RIGHT | {"num_format": _number_format(each)} for each in seen.T]
            near = OUTLIER * bool(model.outlier_notes(row)[0])
            self.verdict = near if model.in_domain(row)[0] else EXTRAPOLATION

    def front(self, errors: Mapping[str, float], cautions: Sequence[str]) -> None:
        model, sheet, top = self.model, self.book.add_worksheet("Calculator"), self.first_input
        width = min(max(*map(len, [*model.encoding.names, *model.targets]), 20) + 2, 60)
        for column, size in enumerate((width, 18, 13, 13, 22, 11)):
            sheet.set_column(column, column, size)
        sheet.hide_gridlines(2)
        self.titles(sheet, "Type the inputs in the yellow cells")
        ends = ["95% from", "to"] if len(self.ends) > 1 else ["", ""]
        self.heading(
            sheet, FIRST - 1, ["Target", "Prediction", *ends, "Check", "Test RMSE" * bool(errors)]
        )
        for place, name in enumerate(model.targets):
            self.put(sheet, FIRST + place, 0, name)
            self.results(sheet, FIRST + place, 1, place, 0, True)
            self.formula(
                sheet, FIRST + place, 4, self.checks.verdict, self.verdict, CHECK | WARNING
            )
            self.put(sheet, FIRST + place, 5, errors.get(name), self.numbers[place])
        self.heading(sheet, top - 1, ["Input", "Value", "Trained from", "to", "Check", ""])
        for place, limits in enumerate(ranges(model)):
            self.put(sheet, top + place, 0, model.encoding.names[place])
            self.entry(sheet, top + place, 1, place, self.start[place], 1)
            for column, end in enumerate(limits or (), 2):
                self.put(sheet, top + place, column, end, RIGHT)
            self.formula(
                sheet, top + place, 4, self.checks.inputs[place], OK * bool(model.domain), CHECK
            )
        row = top + len(self.start)
        if model.domain and model.domain.binding:
            self.heading(sheet, row := row + 1, ["Constraint", *[""] * 5])
            for constraint, cell in zip(model.domain.binding, self.checks.constraints):
                self.paragraph(sheet, row := row + 1, str(constraint), 3, width + 44)
                self.formula(sheet, row, 4, cell, OK, CHECK | {"valign": "top"})
            row += 1
        rule = {"type": "cell", "criteria": "!=", "value": f'"{OK}"', "format": self.look(WARNING)}
        sheet.conditional_format(top, 4, row - 1, 4, rule)
        for title, sentences in (("Be careful", cautions), ("The model", about(model, named=True))):
            if sentences:
                self.heading(sheet, row + 1, [title, *[""] * 5])
                for offset, sentence in enumerate(sentences):
                    self.paragraph(sheet, row + 2 + offset, sentence, 5, width + 77)
                row += len(sentences) + 2

    def many(self) -> None:
        model, sheet, width = self.model, self.book.add_worksheet(MANY), len(self.start)
        ends = ["predicted", "95% from", "95% to"][: len(self.ends)]
        names = [
            *model.encoding.names,
            *(f"{t} {end}" for t in model.targets for end in ends),
            "Check",
        ]
        for column, name in enumerate(names):
            sheet.set_column(column, column, min(max(*map(len, name.split() or [""]), 15) + 2, 40))
        sheet.freeze_panes(FIRST, 0)
        self.titles(sheet, f"Paste up to {self.count:,} rows into the yellow cells, in this order")
        sheet.set_row(FIRST - 1, 32)
        for column, name in enumerate(names):
            side = CHECK if column == len(names) - 1 else RIGHT
            self.put(sheet, FIRST - 1, column, name, HEADING | side | {"text_wrap": True})
        for case in range(self.count):
            row, own, filled = FIRST + case, 1 + case, not case and bool(model.domain)
            for place, value in enumerate(self.start):
                self.entry(
                    sheet, row, place, place, None if case else value, self.count * (not case)
                )
            for place in range(len(model.targets)):
                self.results(sheet, row, width + place * len(ends), place, own, filled)
            verdict = self.verdict * filled
            self.formula(
                sheet, row, len(names) - 1, self.checks.verdict, verdict, CHECK | WARNING, own
            )
        self.put(sheet, row + 1, len(names) - 1, "Rows from here down are not worked out.", WARNING)

    def steps(self) -> None:
        """A case's values are fetched by INDEX, which cutting and pasting its cells cannot bend."""
        sheet, cases, row = self.protected("Steps"), self.count + 1, 0
        for number, band in enumerate(self.work.bands):
            self.put(sheet, row, 0, band.title, BOLD)
            for case in range(cases):
                first = 0
                for formula, width in band.parts:
                    if not number:
                        letter = xl_col_to_name(first)
                        cell = f"INDEX('{MANY}'!${letter}:${letter},{FIRST + case})"
                        cell = cell if case else f"Calculator!$B${self.first_input + first + 1}"
                        formula = f'IF(TRIM({cell})="","",{cell})'
                    elif number >= self.unchecked:
                        formula = f"IF({self.checks.usable}=0,0,{formula})"
                    at, formula = row + 1 + case, for_case(formula, case, cases)
                    sheet.write_array_formula(at, first, at, first + width - 1, formula, None, "")
                    first += width
            row += cases + 1

    def constants(self) -> None:
        sheet = self.protected("Weights")
        for title, top, values in self.work.tables.values():
            self.put(sheet, top, 0, title, BOLD)
            for row, numbers in enumerate(values.tolist(), top + 1):
                sheet.write_row(row, 0, numbers)
        columns = [[c.name, *c.levels] for c in self.model.encoding.inputs]
        if (longest := max(map(len, columns))) > 1:
            sheet = self.protected("Labels")
            for row, (place, own) in (
                (r, pair) for r in range(longest) for pair in enumerate(columns)
            ):
                self.put(
                    sheet, row, place, own[row] if row < len(own) else None, {} if row else BOLD
                )

    def results(
        self, sheet: Any, row: int, column: int, target: int, own: int, filled: bool
    ) -> None:
        """A target's prediction and interval, for the case `own`."""
        for offset, (end, value) in enumerate(zip(self.ends, self.values[target])):
            cell, otherwise = self.work.cells(end)[target], "" if offset else UNUSABLE
            shown: Cell | str = cell
            if offset:
                unsure = self.work.cells("unsure")[target]
                shown = f'IF(IFERROR({unsure}=0,FALSE),{cell},"no interval")'
            formula = f'IF(AND({self.checks.usable}=1,ISNUMBER({cell})),{shown},"{otherwise}")'
            look = self.numbers[target] | ({} if offset else BOLD)
            stored = value if filled and value == value else ""
            self.formula(sheet, row, column + offset, formula, stored, look, own)

    def entry(self, sheet: Any, row: int, column: int, place: int, value: Any, rows: int) -> None:
        """An input's yellow cell. A category gets a list for that many `rows`, from here down."""
        levels = self.model.encoding.inputs[place].levels
        text = {"num_format": "@"} if levels else {}  # so that the label 1-2 does not become a date
        self.put(sheet, row, column, value, TYPE_HERE | RIGHT | text)
        if levels and rows:
            rule = {
                "validate": "list",
                "source": labels_range(self.model, place),
                "show_error": False,
            }
            sheet.data_validation(row, column, row + rows - 1, column, rule)

    def formula(
        self,
        sheet: Any,
        row: int,
        column: int,
        text: str | Cell,
        stored: Any,
        look: dict[str, Any],
        own: int = 0,
    ) -> None:
        """It names the case's inputs itself. LibreOffice would else keep the stored result after
        an edit, since the steps between them have not yet been worked out.
        """
        top, count = self.first_input, len(self.start)
        typed = xl_range(row, 0, row, count - 1) if own else xl_range(top, 1, top + count - 1, 1)
        formula = for_case(f'IF(COUNTA({typed})=0,"",{text})', own, self.count + 1, "Steps!")
        sheet.write_formula(row, column, formula, self.look(look), stored)


def _number_format(values: np.ndarray) -> str:
    """With decimals for a thousandth of the values' range, and for a tenth of the smallest."""
    sizes = np.array([np.ptp(values) / 1000, np.abs(values).max() / 1000, values.min() / 10])
    decimals = -int(np.floor(np.log10(sizes[sizes > 0].min(initial=0.1))))
    return "General" if decimals > 8 else "0." + "0" * decimals


def _central_row(model: Model) -> np.ndarray:
    """(1, features) the training row that is nearest to their mean."""
    domain = model.domain
    assert domain is not None
    rows = domain.anchors
    distances = np.linalg.norm((rows - rows.mean(0)) / domain.scale, axis=1)
    row = Moves.of(model).obeying(rows[np.lexsort([distances, ~obeyed(domain.firm, rows)])[:1]])
    return np.where(model.encoding.absent(row), np.nan_to_num(model.encoding.codes), row)
