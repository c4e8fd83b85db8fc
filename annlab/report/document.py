"""A Word document in a manuscript's style: numbered captions, ruled tables, native equations."""

import io
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH as ALIGN
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor

from annlab.report.gallery import PIXELS, Picture
from annlab.report.omml import office_math
from annlab.report.tables import Table

WIDTH, TALLEST = Mm(170), Mm(215)  # of the text on an A4 page, and of a figure above its caption
SIZES = {"Normal": 11, "Title": 18, "Heading 1": 14, "Heading 2": 12, "Caption": 9.5}  # points
MILLIMETRES = dict.fromkeys("fijlrt.,:() ", 1.0) | dict.fromkeys("MWmw%", 2.8)  # of a table's type
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # in XML


class Math(NamedTuple):
    lead: str  # the words that introduce it, unless the last paragraph does
    lines: list[str]  # in LaTeX


class Document:
    def __init__(self, title: str) -> None:
        self.file: Any = docx.Document()
        self.counts = {"Table": 0, "Figure": 0}
        about, page = self.file.core_properties, self.file.sections[0]
        about.title, about.author, about.comments = _clean(title)[:255], "", "Written by annlab"
        about.created = about.modified = datetime.now(UTC)
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
        for name, size in SIZES.items():
            style = self.file.styles[name]
            style.element._remove_rPr()  # with the theme's fonts and colours
            style.font.name, style.font.size = "Times New Roman", Pt(size)
            style.font.color.rgb, style.font.bold = RGBColor(0, 0, 0), name.startswith(("H", "T"))
        cells = self.file.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
        cells.base_style, cells.font.size = self.file.styles["Normal"], Pt(9)
        cells.paragraph_format.space_before = cells.paragraph_format.space_after = Pt(1.5)
        cells.paragraph_format.line_spacing = 1
        page.footer.paragraphs[0].alignment = ALIGN.CENTER
        _field(page.footer.paragraphs[0], "PAGE", 1)
        self.paragraph(title, "Title")

    def paragraph(self, text: str, style: str | None = None) -> Any:
        return self.file.add_paragraph(_clean(text), style)

    def equation(self, equation: Math) -> None:
        paragraph = self.paragraph(equation.lead) if equation.lead else self.file.paragraphs[-1]
        for line in equation.lines:
            paragraph.paragraph_format.keep_with_next = True
            paragraph.paragraph_format.space_after = Pt(3)
            paragraph = self.paragraph("")
            math = f"<m:oMath>{office_math(_clean(line))}</m:oMath>"
            paragraph._p.append(parse_xml(f"<m:oMathPara {nsdecls('m', 'w')}>{math}</m:oMathPara>"))

    def figure(self, picture: Picture) -> None:
        width, height = (Inches(side / PIXELS) for side in picture.size)
        scale = min(1, WIDTH / width, TALLEST / height)
        paragraph = self.paragraph("")
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = ALIGN.CENTER, True
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.png), round(scale * width))
        shape._inline.docPr.set("descr", picture.name)
        self._caption("Figure", picture.caption).paragraph_format.keep_together = True

    def table(self, table: Table) -> None:
        """One that is too wide for the page goes on below, with its first column again."""
        caption = self._caption("Table", table.caption).paragraph_format
        caption.keep_with_next, caption.space_before, caption.space_after = True, Pt(8), Pt(4)
        widths, parts = _widths(table), [[0]]
        for column in range(1, len(widths)):
            if sum(widths[each] for each in [*parts[-1], column]) > WIDTH:
                parts.append([0])
            parts[-1].append(column)
        for part in parts:
            lines = [[row[c] for c in part if c < len(row)] for row in [table.head, *table.rows]]
            stretch = min(WIDTH / sum(widths[column] for column in part), 2)
            self._grid(lines, [round(stretch * widths[column]) for column in part], table.marked)

    def _grid(self, lines: list[list[str]], widths: list[int], marked: int | None) -> None:
        grid = self.file.add_table(len(lines), len(widths))
        grid.autofit, style = False, self.file.styles["Table Text"].style_id
        for column, width in zip(grid.columns, widths):
            column.width = width
        for place, (row, line) in enumerate(zip(grid.rows, lines)):
            cells = row.cells
            for flag in ["cantSplit", *["tblHeader"] * (place == 0)]:
                row._tr.get_or_add_trPr().append(parse_xml(f"<w:{flag} {nsdecls('w')}/>"))
            for cell, width in zip(cells, widths):
                cell.width = width
            if spans := len(line) < len(cells):
                cells[len(line) - 1].merge(cells[-1])
            rules = ["top"] * (place == 0) + ["bottom"] * (place in (0, len(lines) - 1))
            for column, (cell, text) in enumerate(zip(cells, line)):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style
                paragraph.add_run(_clean(text)).bold = place == 0 or place - 1 == marked
                words = column == 0 or (spans and column == len(line) - 1)
                paragraph.alignment = ALIGN.LEFT if words else ALIGN.RIGHT
                paragraph.paragraph_format.keep_with_next = place < len(lines) - 1 < 25
                _rule(cell, rules)
        self.paragraph("", "Table Text")

    def content(self) -> bytes:
        buffer = io.BytesIO()
        self.file.save(buffer)
        return buffer.getvalue()

    def _caption(self, kind: str, text: str) -> Any:
        """Its number is a field, so that Word renumbers it and can refer to it."""
        self.counts[kind] += 1
        paragraph = self.paragraph(f"{kind} ", "Caption")
        _field(paragraph, rf"SEQ {kind} \* ARABIC", self.counts[kind])
        paragraph.add_run(f". {_clean(text)}")
        return paragraph


def _widths(table: Table) -> list[int]:
    """What each column needs for its longest cell. Headings and long cells may wrap."""

    def width(text: str) -> float:
        return sum(MILLIMETRES.get(c, 2.3 if c.isupper() else 1.7) for c in text)

    whole = [row for row in table.rows if len(row) == len(table.head)]
    widths: list[int] = []
    for place, name in enumerate(table.head):
        cells = [row[place] for row in whole]
        word = max(map(width, " ".join([name, *cells]).split()), default=0)
        line = min(max(map(width, cells), default=0), 22 if place else 40)
        widths.append(Mm(4 + min(max(word, line), 40)))
    return widths


def _rule(cell: Any, sides: list[str]) -> None:
    if sides:
        lines = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
        borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{lines}</w:tcBorders>")
        cell._tc.get_or_add_tcPr().append(borders)


def _field(paragraph: Any, code: str, value: int) -> None:
    shown = f"<w:r><w:t>{value}</w:t></w:r>"
    field = f'<w:fldSimple {nsdecls("w")} w:instr=" {code} ">{shown}</w:fldSimple>'
    paragraph._p.append(parse_xml(field))


def _clean(text: str) -> str:
    return UNWRITABLE.sub(" ", str(text))
