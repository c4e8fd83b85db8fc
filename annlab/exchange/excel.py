"""A model as a workbook of live formulas.

Every value of every step has a cell of its own, so no formula grows with the model.
"""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from annlab.constraints.constraint import Constraint, obeyed
from annlab.constraints.moves import Moves
from annlab.exchange.operations import Column, Layer, Map, Share
from annlab.exchange.source import about, blank_of, ranges
from annlab.exchange.steps import FUNCTIONS, spell, steps_of
from annlab.model.model import Model

TITLE, BOLD = Font("Calibri", 14, bold=True), Font("Calibri", 11, bold=True)
WARNING = Font(color="C2410C")
TYPE_HERE = PatternFill("solid", start_color="FFF8C5")
HEADING = PatternFill("solid", start_color="E4E9F0")
FIRST_TARGET = 5  # row of the calculator
OK, OUTSIDE, BROKEN = '"ok"', '"outside the range"', '"does not hold"'  # what a check may say


def excel_bytes(model: Model, errors: Mapping[str, float] | None = None) -> bytes:
    """`errors` has each target's RMSE on unseen rows, if it is known."""
    steps, book = steps_of(model), Workbook()
    front, work = book.active, Working(book.create_sheet("Steps"))
    front.title = "Calculator"
    first_input = FIRST_TARGET + len(model.targets) + 2
    variables = {"features": _inputs(model, front, first_input, work)}
    variables["total"] = work.block("Start the total", [0] * len(model.targets), model.targets)
    for step in steps:
        source = variables[step.source]
        if isinstance(step, Layer):
            variables[step.result] = work.layer(step, source)
        elif isinstance(step, Column):
            variables[step.result] = work.column(step, variables)
        elif isinstance(step, Share):
            variables[step.result] = work.share(step, source, variables[step.result])
        else:
            variables[step.result] = work.map(step, source)
    _constraints(model, front, first_input)
    _results(model, front, first_input, variables["total"], errors or {})
    _dress(model, front)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _results(
    model: Model, front: Any, first_input: int, totals: list[str], errors: Mapping[str, float]
) -> None:
    checks = f"E{first_input}:E{front.max_row}"
    front.conditional_formatting.add(checks, FormulaRule([f"E{first_input}<>{OK}"], font=WARNING))
    doubts = f"COUNTIF({checks},{OUTSIDE})+COUNTIF({checks},{BROKEN})"
    usable = f"COUNTIF({checks},{OK})+{doubts}=COUNTA({checks})"
    seen = model.evaluate(model.domain.anchors[:200]) if model.domain else None
    titles = ["Target", "Prediction", "Test RMSE" if errors else "", "", "Check"]
    _heading(front, FIRST_TARGET - 1, titles)
    for place, (name, total) in enumerate(zip(model.targets, totals)):
        row = FIRST_TARGET + place
        _put(front, row, [name, None, errors.get(name)])
        shown = f'IF(AND({usable},ISNUMBER(Steps!{total})),Steps!{total},"check the inputs")'
        cell = front.cell(row, 2, f"={shown}")
        cell.font = BOLD
        if seen is not None:
            cell.number_format = front.cell(row, 3).number_format = _number_format(seen[:, place])
        front.cell(row, 5, f'=IF({doubts}>0,"an extrapolation","")')


def _number_format(values: np.ndarray) -> str:
    """With decimals for a thousandth of the values' range, and for a tenth of the smallest."""
    sizes = np.array([np.ptp(values) / 1000, np.abs(values).max() / 1000, values.min() / 10])
    decimals = -int(np.floor(np.log10(sizes[sizes > 0].min(initial=0.1))))
    return "General" if decimals > 8 else "0." + "0" * decimals


def _constraints(model: Model, front: Any, first_input: int) -> None:
    """A check for each constraint that a row must obey, such as a sum of 1 or a ratio."""
    every = model.domain.constraints if model.domain else ()
    if checked := [each for each in every if each.is_equality or not each.usual]:
        _heading(front, front.max_row + 2, ["Constraint", None, None, None, None])
    cells = {name: f"N(B{at})" for at, name in enumerate(model.encoding.names, first_input)}
    for row, each in enumerate(checked, front.max_row + 1):
        _put(front, row, [str(each)])[0].alignment = Alignment(wrap_text=True, vertical="top")
        front.merge_cells(f"A{row}:D{row}")
        front.row_dimensions[row].height = 15 * (1 + len(str(each)) // 70)
        inputs = enumerate(model.encoding.inputs, first_input)
        open_ = [at for at, c in inputs if c.name in each.inputs and c.blank and c.blank.code]
        holds = f"IFERROR({_holds(each, cells)},FALSE)"
        if open_:  # what a blank hides cannot be checked
            holds = f"OR({holds},COUNT({','.join(f'B{at}' for at in open_)})<{len(open_)})"
        front.cell(row, 5, f"=IF({holds},{OK},{BROKEN})")


def _holds(constraint: Constraint, cells: dict[str, str]) -> str:
    """Its `holds`, from each input's cell."""
    sides = (side.written(cells.__getitem__) for side in (constraint.left, constraint.right))
    form = "IFERROR({},0)" if constraint.is_equality else "({})"
    left, right = (form.format(side.replace(" ", "").upper()) for side in sides)
    departure = f"({right}-{left})" if constraint.sign == ">=" else f"({left}-{right})"
    if constraint.typical:
        departure += f"/(ABS({right})+{constraint.typical:.15G})"
    ends = [(sign, end) for sign, end in zip((">=", "<="), constraint.limits) if np.isfinite(end)]
    return f"AND({','.join(f'{departure}{sign}{end:.15G}' for sign, end in ends)})"


def _dress(model: Model, front: Any) -> None:
    for row in range(FIRST_TARGET - 1, front.max_row + 1):
        for column in (2, 3, 4):
            front.cell(row, column).alignment = Alignment(horizontal="right")
        front.cell(row, 5).alignment = Alignment(indent=1, horizontal="left")
    _put(front, 1, ["Type the inputs in the yellow cells"])[0].font = TITLE
    _put(front, 2, ["If no prediction shows, click Enable Editing."])
    for row, sentence in enumerate(about(model), front.max_row + 2):
        _put(front, row, [sentence])
    longest = max(map(len, [*model.encoding.names, *model.targets]))
    for letter, width in zip("ABCDE", (min(max(longest + 2, 22), 60), 20, 13, 13, 24)):
        front.column_dimensions[letter].width = width
    front.sheet_view.showGridLines = False
    front.page_setup.orientation = "landscape"


def _inputs(model: Model, front: Any, first: int, work: "Working") -> list[str]:
    """Fill the calculator's inputs from its row `first`, and return the features' cells."""
    _heading(front, first - 1, ["Input", "Value", "Trained from", "to", "Check"])
    start, names, features = _central_row(model), [], []
    for row, (column, limits) in enumerate(zip(model.encoding.inputs, ranges(model)), first):
        value = _put(front, row, [column.name, start.get(column.name), *(limits or ())])[1]
        value.fill, typed = TYPE_HERE, f"Calculator!B{row}"
        blank = blank_of(column)
        if blank is not None:
            stand_in = f'"{blank}"' if column.levels else repr(blank).upper()
            typed = f'IF(TRIM({typed})="",{stand_in},{typed})'
        if column.levels:
            value.number_format = "@"  # so that the label 1-2 does not become a date
            cells = work.block(f"Labels of {column.name}", [None] * column.width, column.levels)
            labels = [f"$A${cell[1:]}" for cell in cells]
            for cell, label in zip(cells, labels):
                # Unlike = and MATCH, EXACT tells Co from CO and has no wildcards.
                work.sheet[cell] = f"=IF(EXACT(TRIM({typed}),TRIM({label})),1,0)"
            rule = DataValidation("list", formula1=f"Steps!{labels[0]}:{labels[-1]}")
            rule.add(value)
            front.add_data_validation(rule)
            check = f'IF(SUM(Steps!{cells[0]}:{cells[-1]})=1,{OK},"choose from the list")'
            names += [f"{column.name} = {level}" for level in column.levels]
            features += [f"={cell}" for cell in cells]
        else:
            verdict = f"IF(OR(B{row}<C{row},B{row}>D{row}),{OUTSIDE},{OK})" if limits else OK
            check = f'IF(ISNUMBER(B{row}),{verdict},"type a number")'
            check = check if blank is None else f'IF(TRIM(B{row})="",{OK},{check})'
            names.append(column.name)
            features.append(f"={typed}")
        front.cell(row, 5, f"={check}")
    return work.block("The inputs", features, names)


def _central_row(model: Model) -> dict[str, Any]:
    """The inputs of the training row that is nearest to their mean; none if they are unknown."""
    if (domain := model.domain) is None:
        return {}
    rows = domain.anchors
    distances = np.linalg.norm((rows - rows.mean(0)) / domain.scale, axis=1)
    row = rows[np.lexsort([distances, ~obeyed(domain.firm, rows)])[:1]]
    return model.encoding.decode(Moves.of(model).obeying(row)).to_dict("records")[0]


class Working:
    """The sheet of steps. A step's values run down column B, with its constants to the right.

    Methods take and return a variable as the names of its cells.
    """

    def __init__(self, sheet: Any) -> None:
        self.sheet = sheet
        self.top = 2  # the row for the next step's first value
        sheet.column_dimensions["A"].width = 44
        sheet.protection.sheet = True  # against slips of the hand; it has no password

    def block(
        self,
        title: str,
        values: Sequence[Any],
        names: Sequence[str] = (),
        constants: dict[str, dict[int, float]] | None = None,
    ) -> list[str]:
        """`constants` has a column for each key, with numbers by their place in the block."""
        constants = constants or {}
        _heading(self.sheet, self.top - 1, [title, "value", *constants])
        for row, name in enumerate(names, self.top):
            _put(self.sheet, row, [name])
        for column, numbers in enumerate(constants.values(), 3):
            for place, number in numbers.items():
                _number(self.sheet.cell(self.top + place, column), number)
        cells = [
            self.sheet.cell(self.top + k, 2, value).coordinate for k, value in enumerate(values)
        ]
        self.top += max([len(values), *map(len, constants.values())]) + 2
        return cells

    def layer(self, step: Layer, source: list[str]) -> list[str]:
        constants = {"bias": dict(enumerate(step.biases))}
        values, top, bottom = [], self.top, self.top + len(source) - 1
        for unit, weights in enumerate(step.weights.T):
            constants[f"to unit {unit + 1}"] = dict(enumerate(weights))
            letter = get_column_letter(4 + unit)
            product = f"SUMPRODUCT({source[0]}:{source[-1]},{letter}{top}:{letter}{bottom})"
            values.append(f"={product}+C{top + unit}")
        return self.block(step.title, values, constants=constants)

    def map(self, step: Map, source: list[str]) -> list[str]:
        values, columns = [f"={cell}" for cell in source], step.columns.tolist()
        for place in columns:
            names = {name: name.upper() for name in FUNCTIONS} | {"x": source[place]}
            for column, name in enumerate(step.constants, 3):
                names[name] = f"{get_column_letter(column)}{self.top + place}"
            values[place] = "=" + spell(step.formula, names).replace(" ", "")
        constants = {name: dict(zip(columns, each)) for name, each in step.constants.items()}
        return self.block(step.title, values, constants=constants)

    def column(self, step: Column, variables: dict[str, list[str]]) -> list[str]:
        formula = step.written(lambda name, place: variables[name][place], {})
        cell = self.block(step.title, ["=" + formula.replace(" ", "").upper()], [step.name])
        source = variables[step.source]
        return source[: step.column] + cell + source[step.column + 1 :]

    def share(self, step: Share, source: list[str], total: list[str]) -> list[str]:
        values = [f"={cell}" for cell in total]
        for place, cell in zip(step.columns, source):
            values[place] += f"+C{self.top}*{cell}"
        return self.block(step.title, values, constants={"share": {0: step.share}})


def _put(sheet: Any, row: int, values: Sequence[Any]) -> list[Any]:
    """Write a row from column A. Text stays text, even if it starts like a formula."""
    cells = [sheet.cell(row, column) for column in range(1, len(values) + 1)]
    for cell, value in zip(cells, values):
        if isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value)
            cell.data_type = "s"
            cell.quotePrefix = value.startswith(("=", "+", "-", "@", "'"))
        elif value is not None:
            _number(cell, value)
    return cells


def _number(cell: Any, value: float) -> None:
    cell.value = repr(float(value))  # the library would round it to 16 digits
    cell.data_type = "n"


def _heading(sheet: Any, row: int, titles: Sequence[str | None]) -> None:
    for cell in _put(sheet, row, titles):
        cell.font, cell.fill = BOLD, HEADING
