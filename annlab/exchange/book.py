"""How the calculator's workbook looks, and how text is put into it."""

from collections.abc import Sequence
from typing import Any

TITLE, BOLD, RIGHT = {"bold": True, "font_size": 14}, {"bold": True}, {"align": "right"}
HEADING, TYPE_HERE = BOLD | {"bg_color": "#E4E9F0"}, {"bg_color": "#FFF8C5"}
CHECK, WARNING = {"align": "left", "indent": 1}, {"font_color": "#C2410C"}
WRAPPED = {"text_wrap": True, "valign": "top"}


class Book:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.formats: dict[str, Any] = {}

    def protected(self, name: str) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.protect()  # against slips of the hand; it has no password
        return sheet

    def put(self, sheet: Any, row: int, column: int, value: Any, look: Any = None) -> None:
        """Text stays text, even if it starts like a formula."""
        look = look or {}
        if isinstance(value, str) and value:
            quoted = {"quote_prefix": value.startswith(("=", "+", "-", "@", "'"))}
            sheet.write_string(row, column, value, self.look(look | quoted))
        else:
            sheet.write(row, column, value, self.look(look))

    def titles(self, sheet: Any, title: str) -> None:
        self.put(sheet, 0, 0, title, TITLE)
        self.put(sheet, 1, 0, "If the results do not follow what you type, click Enable Editing.")
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def heading(self, sheet: Any, row: int, titles: Sequence[str]) -> None:
        for column, title in enumerate(titles):
            self.put(sheet, row, column, title, HEADING | {0: {}, 4: CHECK}.get(column, RIGHT))

    def paragraph(self, sheet: Any, row: int, text: str, last: int, letters: int) -> None:
        sheet.set_row(row, 15 * (1 + len(text) // letters))
        sheet.merge_range(row, 0, row, last, "", self.look(WRAPPED))
        self.put(sheet, row, 0, text, WRAPPED)

    def look(self, properties: dict[str, Any]) -> Any:
        if (key := str(properties)) not in self.formats:
            self.formats[key] = self.book.add_format(properties)
        return self.formats[key]
