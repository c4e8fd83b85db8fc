"""The merged cells of an ods file, which the workbook parser does not report."""

import io
from xml.etree.ElementTree import iterparse

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell's (row, column), from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(content: bytes) -> dict[str, list[Range]]:
    """Each sheet's merged ranges, from the archive's content.xml (OpenDocument 1.3, part 3)."""
    sheets: dict[str, list[Range]] = {}
    ranges: list[Range] = []
    row = column = 0
    for _, element in iterparse(io.BytesIO(content)) if b"-spanned" in content else []:

        def count(what: str, attributes: dict[str, str] = element.attrib) -> int:
            return int(attributes.get(f"{_TABLE}number-{what}", 1))

        tag = element.tag.removeprefix(_TABLE)
        if tag in ("table-cell", "covered-table-cell"):
            last = row + count("rows-spanned") - 1, column + count("columns-spanned") - 1
            if last != (row, column):
                ranges.append(((row, column), last))
            column += count("columns-repeated")
        elif tag == "table-row":
            row, column = row + count("rows-repeated"), 0
            element.clear()
        elif tag == "table":
            sheets[element.get(f"{_TABLE}name", "")], ranges, row = ranges, [], 0
    return sheets
