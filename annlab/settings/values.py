"""What follows `key=` becomes a value, as people type it.

The forms are Hydra's: numbers, true, false, null, [a,b], {a:b} and quotes. Whatever is none of
them is text, where Hydra would ask for a second pair of quotes around `Données (1).xlsx`.
"""

import re
from typing import Any

WORDS = {"true": True, "false": False, "null": None}
QUOTED = r""""(?:\\"|[^"])*"|'(?:\\'|[^'])*'"""
# A quote opens only at the start of an item, so that the one in `Young's modulus` is a letter.
TOKEN = re.compile(rf"(?:^|(?<=[\[{{,:]))\s*(?:{QUOTED})(?=\s*(?:$|[\]}},:]))|.", re.DOTALL)
DEPTH = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


def read_value(text: str) -> Any:
    text = text.strip()
    inside = pieces(text[1:-1], ",") if text[1:-1].strip() else []
    if text[:1] + text[-1:] == "[]" and inside is not None:
        return [read_value(item) for item in inside]
    if text[:1] + text[-1:] == "{}" and inside is not None:
        pairs = [pieces(item, ":") or [] for item in inside]
        if all(len(pair) > 1 for pair in pairs):
            return {unquoted(key.strip()): read_value(":".join(rest)) for key, *rest in pairs}
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)", text, re.ASCII):
        return int(text)
    if re.fullmatch(r"(?i)[-+]?(((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)", text, re.ASCII):
        return float(text)
    return WORDS.get(text.lower(), unquoted(text))


def in_quotes(text: str) -> str:
    """What `read_value` reads as this text, whatever it holds."""
    return "'" + text.replace("'", "\\'") + "'"


def unquoted(text: str) -> str:
    return text[1:-1].replace("\\" + text[0], text[0]) if re.fullmatch(QUOTED, text) else text


def pieces(text: str, separator: str) -> list[str] | None:
    """`text` cut at each separator outside brackets and quotes; None if brackets do not pair."""
    found, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += DEPTH.get(token, 0)
        if depth < 0:
            return None
        if token == separator and not depth:
            found.append("")
        else:
            found[-1] += token
    return None if depth else found
