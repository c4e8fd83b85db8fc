"""Columns that name rows or experiments, as opposed to measuring something about them."""

import re

import numpy as np
import pandas as pd

# What a laboratory numbers, and the words that say "its number".
THINGS = re.compile(
    "run|sample|mix|mixture|experiment|exp|expt|test|trial|batch|lot|specimen|source|study"
    "|references?|refs?|paper|citation|authors?|case|curve|series|lab|laboratory|row|index|entry"
    "|record|serial|replicate|rep|repeat|repetition|observation|subject|formulation|unnamed"
)
TAGS = re.compile("no|nr|num|number|#|name|label|code|order|designation")
IDS = re.compile("id|identifier|uuid|doi")
# Only before a tag: `Sr. No.` and `StdOrder` count rows, but `Sr` and `Std` are measured.
SERIALS = re.compile("s|sr|sl|std|standard|obs")
# Only if they count the rows one by one: `S/N` is also a ratio of signal to noise.
COUNTERS = re.compile("s n|sn|sl|std|n|nº|item|obs|essai|ensayo|ensaio|versuch|序号|编号")
# Before "ID" these words mean an inner diameter.
BORES = re.compile("pipe|tube|tubing|capillary|nozzle|orifice")
FEW_LEVELS = 5  # so few are the conditions that were compared, and no sample of experiments


def words(name: object) -> list[str]:
    """A column's name in lower-case words: `SampleID`, `sampleid` and `sample_id` give the same."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name)).lower()
    return re.findall(r"[^\W\d_]+|[#%]", re.sub(rf"^({THINGS.pattern})(id|no)$", r"\1 \2", spaced))


def is_identifier(column: pd.Series) -> bool:
    """Whether the name calls this column a label, and the values could be one."""
    name, values = words(column.name), column.dropna()
    if not name or values.empty:
        return False
    *before, last = name
    numbered = before and (THINGS.fullmatch(before[-1]) or SERIALS.fullmatch(before[-1]))
    text = not pd.api.types.is_numeric_dtype(values)
    if numbered and (IDS.fullmatch(last) or TAGS.fullmatch(last)):
        # `Mix No.` may run 1.1, 1.2, 2.1, ..., but a `Curve number` of 71.4 was measured.
        return text or bool((values % 1 == 0).all() or 1 <= values.min() < 2)

    numbers = np.zeros(0) if text else np.unique(values.to_numpy(float))
    if not np.all((numbers == np.round(numbers)) & (numbers >= 0) & np.isfinite(numbers)):
        return False
    if COUNTERS.fullmatch(" ".join(name)) and str(column.name) not in ("n", "N", "Sn"):
        return len(numbers) == len(values) and bool(np.ptp(numbers) < 1.2 * len(numbers))
    if IDS.fullmatch(last):
        return text or not any(BORES.fullmatch(word) for word in before)
    if IDS.fullmatch(name[0]):  # `ID sample`, but not `ID (mm)`
        return text or all(THINGS.fullmatch(word) or TAGS.fullmatch(word) for word in name[1:])
    if not before and TAGS.fullmatch(last):  # `No.` counts rows; `NO` is also a gas
        if text or values.is_unique:
            return values.is_unique and (text or bool(np.ptp(numbers) < 2 * len(numbers)))
        return numbers[0] == 1 and len(numbers) == numbers[-1] > FEW_LEVELS  # a design, run again
    if not all(THINGS.fullmatch(word) for word in name):
        return False
    if name == ["source"] and text:  # a citation has a year or a number; `river` has none
        return bool(values.astype(str).str.contains(r"\d|et al").any())
    # A `Batch` of 50, 100 or 200 is a size: counting does not go in fives.
    return text or bool(np.any(numbers % 5))
