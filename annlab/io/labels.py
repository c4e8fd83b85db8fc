"""Text becomes labels, and the spellings that may be one label share a key."""

import re
import unicodedata

import numpy as np
import pandas as pd

_LETTERS = re.compile(r"[^\W\d_]+")
_INVISIBLE = re.compile("[\u200b\ufeff\u00ad]")


def tidy(text: str) -> str:
    """`text` with single spaces and composed accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def as_label(value: object) -> str:
    """The label for any value: the codes 2 and 2.0 are both "2"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return tidy(str(value))


def label_key(label: str) -> str:
    """What all spellings of a label share. Symbols keep their case: Co is not CO."""
    label = unicodedata.normalize("NFKC", label)
    if re.fullmatch(r"-?\d+\.0+", label):
        return label.partition(".")[0]
    has_word = any(len(run) > 2 for run in _LETTERS.findall(label))

    def fold(found: re.Match[str]) -> str:
        run = found[0]
        if len(run) == 1:
            return run.lower() if has_word else run
        if len(run) == 2:
            return run.lower() if run.istitle() or run in ("NO", "ON", "OF") else run
        return run.casefold() if len(run) > 4 or run.isupper() or run.istitle() else run

    return _LETTERS.sub(fold, label).replace(" ", "").removesuffix(".")


def to_labels(column: pd.Series) -> pd.Series:
    """A column as tidy text. Empty cells stay empty."""
    codes, values = pd.factorize(column)
    labels = pd.Series([*(as_label(value) or None for value in values.tolist()), None])
    return labels.take(codes).set_axis(column.index).rename(column.name)
