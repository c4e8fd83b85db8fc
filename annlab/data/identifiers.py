"""Columns that name rows or experiments, as opposed to measuring something about them."""

import re

import numpy as np
import pandas as pd

# What a laboratory numbers, and the words that say "its number".
THINGS = re.compile(
    "run|sample|mix|mixture|experiment|experimental|exp|expt|test|trial|batch|lot|specimen|source"
    "|study|reference|ref|paper|citation|authors?|case|curve|series|lab|laboratory|row|index|entry"
    "|record|serial|sr|sl|replicate|rep|observation|obs|subject|std|standard|formulation|unnamed"
)
TAGS = re.compile("no|nr|num|number|#|name|label|code|order|designation")
IDS = re.compile("id|identifier|uuid|doi")
# Before "ID" these words mean an inner diameter.
BORES = re.compile("pipe|tube|tubing|capillary|nozzle|orifice")


def words(name: object) -> list[str]:
    """A column's name in lower-case words: `SampleID` and `sample_id` give the same."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|[#%]", spaced.lower())


def is_identifier(column: pd.Series) -> bool:
    """Whether both the name and the values say that this column is a label and not a quantity."""
    name = [word for word in words(column.name) if word != "of"]
    values = column.dropna()
    if not name or values.empty:
        return False
    numeric = pd.api.types.is_numeric_dtype(values)
    numbers = np.unique(values.to_numpy(float)) if numeric else np.zeros(0)
    whole = bool(np.all((numbers == np.round(numbers)) & (numbers >= 0)))
    things = [bool(THINGS.fullmatch(word)) for word in name]
    tags = [bool(TAGS.fullmatch(word)) for word in name]

    if IDS.fullmatch(name[-1]):
        if len(name) > 1 and things[-2]:
            return True
        return whole and not (numeric and any(BORES.fullmatch(word) for word in name))
    if IDS.fullmatch(name[0]):  # `ID sample`, but not `ID (mm)`
        return not numeric or all(things[1:])
    if name in (["s", "no"], ["s", "n"]) or all(tags):  # `No.` counts rows; `NO` is also a gas
        unique = not values.duplicated().any()
        return unique and whole and (not numeric or np.ptp(numbers) < 2 * len(numbers))
    if not all(thing or tag for thing, tag in zip(things, tags)):
        return False
    if name == ["source"] and not numeric:  # a citation has a year or a number; `river` has none
        return bool(values.astype(str).str.contains(r"\d|et al").any())
    return whole or (tags[-1] and "of" not in words(column.name))
