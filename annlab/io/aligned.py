"""Lines whose cells are kept apart by spaces."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import groupby

import numpy as np

from annlab.io.header import is_units
from annlab.io.numbers import COMMA_FORM, POINT_FORM

_DATUM = re.compile(rf"({POINT_FORM}|{COMMA_FORM}) ?%?|\d+([-/.:]\d+){{2}}")
_TOKEN = re.compile(r'"[^"]*"|[^ \t]+(?: [(\[][^ \t]*[)\]](?![^ \t]))?')  # "Mass (mg)" is one
_COMMENT = re.compile(r"\s*([#%;!]|//) ")
_PHRASE = re.compile(r"[^ \t]+(?: [^ \t]+)*")


def is_datum(cell: str) -> bool:
    return bool(_DATUM.fullmatch(cell.strip().replace("−", "-")))


def split_spaced(lines: list[str]) -> list[list[str]]:
    """Cells between spaces. Where columns are aligned, a cell's place says which it is in."""
    spans = _column_spans([line.expandtabs() for line in lines[:3000] if len(line) < 50_000])
    rows: list[list[str]] = []
    above_data = named = False
    for number in reversed(range(len(lines))):
        line = lines[number]
        cells = line.split()
        is_data = bool(cells) and not line.strip("0123456789.,+-eE \t")
        if not is_data or (spans and len(cells) != len(spans)):
            line = line.expandtabs()
            words = [word.strip('"') for word in _TOKEN.findall(line.lstrip("# "))]
            phrases = _PHRASE.findall(line.lstrip("# "))
            is_data = any(map(is_datum, words)) and not _COMMENT.match(line)
            # A sentence beside a header may have as many words as there are columns.
            headed = number > 0 and len(_PHRASE.findall(lines[number - 1])) == len(spans) > 1
            beside = named or (headed and not any(map(is_datum, lines[number - 1].split())))
            if len(phrases) == 1 and beside and not is_data and not is_units(words):
                cells = [line.strip()]
            elif not spans:
                cells = phrases if len(phrases) > 1 and not is_data else words
            elif not is_data and len(phrases) == len(spans):
                cells = phrases
            elif not is_data and above_data and len(words) == len(spans):
                cells = words
            else:
                cells = _place(line, spans)
        if cells:
            symbols = max(map(len, cells)) < 4 or is_units(cells)
            named = not is_data and (named or (len(cells) > 1 and not symbols))
            above_data = is_data
        rows.append(cells)
    return rows[::-1]


def _column_spans(lines: list[str]) -> list[tuple[int, int]]:
    """Where each column starts and ends in the longest block of numbers; none if not aligned."""
    counted = [(sum(map(is_datum, line.split())), line) for line in lines if line.strip()]
    blocks = [list(block) for _, block in groupby(counted, lambda pair: pair[0] > 0)]
    block = max(blocks, key=lambda block: sum(count for count, _ in block), default=[(0, "")])
    places = [[word.span() for word in re.finditer("[^ ]+", line)] for _, line in block]
    starts, ends = (Counter(span[side] for line in places for span in line) for side in (0, 1))
    # Most cells of a row start or end where those of other rows do; a footer's words do not.
    body = [
        line
        for (_, line), spans in zip(block, places)
        if 2 * sum(2 * max(starts[a], ends[b]) > len(block) for a, b in spans) > len(spans)
    ]
    if 2 * len(body) <= len(block):
        return []
    ink, follows_word = np.zeros((2, max(map(len, body), default=0) + 2), int)
    for line in body:
        for word in re.finditer("[^ ]+", line):
            ink[word.start() + 1 : word.end() + 1] += 1
        for gap in re.finditer(r"(?<=[^\W\d]) (?=[^ ])| (?=[^\W\d]|%)(?<=\d )", line):
            follows_word[gap.end() + 1] += 1
    # One space inside some rows' labels, as in "Fly ash", does not end their column.
    inner = (follows_word > 0) & (follows_word == ink) & (ink < len(body))
    ink[np.flatnonzero(inner) - 1] += 1
    edges = np.flatnonzero(np.diff(np.sign(ink))).tolist()
    spans = list(zip(edges[::2], edges[1::2]))
    apart = all(sum(map(is_datum, line[a:b].split())) < 2 for line in body[:300] for a, b in spans)
    return spans if apart and len(spans) > 1 and any("  " in line for line in body) else []


def _place(line: str, spans: list[tuple[int, int]]) -> list[str]:
    """The line's text, each piece in the column that it overlaps most or lies nearest."""
    starts = [start for start, _ in spans]

    def column(start: int, end: int) -> int:
        near = range(max(bisect_right(starts, start) - 1, 0), bisect_right(starts, end) + 1)
        overlaps = {
            c: min(end, spans[c][1]) - max(start, starts[c]) for c in near if c < len(spans)
        }
        return max(overlaps, key=overlaps.__getitem__)

    cells = [""] * len(spans)
    for phrase in _PHRASE.finditer(line):
        words = list(_TOKEN.finditer(line, *phrase.span()))
        places = [column(*word.span()) for word in words]
        # A sentence stays whole; cells that are one space apart do not.
        numbers = [place for place, word in zip(places, words) if is_datum(word[0])]
        tight = all(places.count(place) == 1 for place in numbers or places)
        for piece in words if tight else [phrase]:
            place = column(*piece.span())
            # Two spaces, so that numbers which share a column are never read as one.
            cells[place] += "  " + piece[0].strip('"')
    return cells
