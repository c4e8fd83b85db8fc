"""What a workbook says of its cells besides their values, which the parser does not report."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree.ElementTree import fromstring, iterparse

from annlab.io.cells import PERCENTAGE, UNSAVED
from annlab.io.limits import check_limit, check_shape

Place = tuple[int, int]  # a cell's row and column, from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CELL = rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"'
_FILLED = _CELL + rb"[^>/]*><(?!/)"
_FAR = rb'c r="(?:[B-Z][A-Z]|[A-Z]{3}|[A-Z]+\d{7})'  # past AZ, or row 999,999
_UNSAVED = _CELL + rb'(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'


@dataclass
class Markup:
    """Of one sheet."""

    formats: dict[Place, int] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] | None = None  # first and last cells, if the parser cannot


def read_markup(raw: bytes, source: str) -> dict[str, Markup]:
    """By sheet. It checks the limits too, before the parser takes the memory."""
    if not raw.startswith(b"PK"):
        return _of_xls(raw)
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_limit(f"Unpacked, {source}", sum(p.file_size for p in archive.infolist()), "bytes")
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"))
        return _of_xlsx(archive, source) if "xl/workbook.xml" in archive.namelist() else {}


def _is_percentage(number_format: str) -> bool:
    """A sign in quotes or after a backslash is only shown, and does not multiply by 100."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _of_xlsx(archive: zipfile.ZipFile, source: str) -> dict[str, Markup]:
    def elements(part: str, path: str) -> list[dict[str, str]]:
        found = fromstring(archive.read(part)).iterfind(path) if part in archive.namelist() else []
        return [{k.rpartition("}")[2]: v for k, v in each.attrib.items()} for each in found]

    codes = {"9": "0%", "10": "0.00%"}  # built in
    codes |= {f["numFmtId"]: f["formatCode"] for f in elements("xl/styles.xml", "{*}numFmts/*")}
    styles = [
        b"%d" % number
        for number, style in enumerate(elements("xl/styles.xml", "{*}cellXfs/*"))
        if _is_percentage(codes.get(style.get("numFmtId", ""), ""))
    ]
    links = {link["Id"]: link["Target"] for link in elements("xl/_rels/workbook.xml.rels", "*")}
    sheets = {}
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        xml = archive.read(str(PurePosixPath("xl", links[sheet["id"]])).lstrip("/"))
        if re.search(_FAR, xml):  # the parser fills the whole rectangle, up to the farthest cell
            rows, columns = zip((0, 0), *_places(_FILLED, xml))
            check_shape(source, max(rows) + 1, max(columns) + 1)
        styled = _CELL + rb'[^>]*? s="(?:%s)"[^>/]*>' % b"|".join(styles)
        formats = dict.fromkeys(_places(styled, xml) if styles else [], PERCENTAGE)
        formats |= dict.fromkeys(_places(_UNSAVED, xml) if b"<f" in xml else [], UNSAVED)
        sheets[sheet["name"]] = Markup(formats)
    return sheets


def _places(pattern: bytes, xml: bytes) -> list[Place]:
    found = re.findall(pattern, xml)
    columns = {
        letters: sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1])) - 1
        for letters in {letters for letters, _ in found}
    }
    return [(int(row) - 1, columns[letters]) for letters, row in found]


def _of_xls(raw: bytes) -> dict[str, Markup]:
    import xlrd

    book = xlrd.open_workbook(file_contents=raw, formatting_info=True, logfile=io.StringIO())
    percent = [
        _is_percentage(book.format_map[xf.format_key].format_str or "") for xf in book.xf_list
    ]
    return {
        sheet.name: Markup(
            {
                (row, column): PERCENTAGE
                for row in range(sheet.nrows)
                for column in range(sheet.ncols)
                if percent[sheet.cell_xf_index(row, column)]
            }
        )
        for sheet in book.sheets()
    }


def _of_ods(content: bytes) -> dict[str, Markup]:
    """From the archive's content.xml (OpenDocument 1.3, part 3)."""
    sheets: dict[str, Markup] = {}
    formats, merged, percentages, row, column = {}, [], [], 0, 0  # type: ignore[var-annotated]
    marked = b"-spanned" in content or b'"percentage"' in content
    for _, element in iterparse(io.BytesIO(content)) if marked else []:

        def count(what: str, attributes: dict[str, str] = element.attrib) -> int:
            return int(attributes.get(f"{_TABLE}number-{what}", 1))

        tag = element.tag.removeprefix(_TABLE)
        if tag in ("table-cell", "covered-table-cell"):
            last = row + count("rows-spanned") - 1, column + count("columns-spanned") - 1
            if last != (row, column):
                merged.append(((row, column), last))
            start, column = column, column + count("columns-repeated")
            if element.get(_TYPE) == "percentage":
                percentages.append(range(start, column))
        elif tag == "table-row":
            start, row = row, row + count("rows-repeated")
            for columns in percentages:
                check_shape("A sheet", row, columns.stop)
                formats |= {(r, c): PERCENTAGE for r in range(start, row) for c in columns}
            percentages, column = [], 0
            element.clear()
        elif tag == "table":
            sheets[element.get(f"{_TABLE}name", "")] = Markup(formats, merged)
            formats, merged, row = {}, [], 0
    return sheets
