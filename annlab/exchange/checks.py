"""A spreadsheet's formulas for a case's features, and for whether they are in the domain."""

from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_range_abs

from annlab.constraints.constraint import Constraint
from annlab.constraints.domain import Domain
from annlab.exchange.blanks import causes, gap_steps
from annlab.exchange.formulas import Cell, Formulas
from annlab.exchange.source import blank_of, ranges
from annlab.model.model import Model

OK, OUTSIDE, BROKEN, NEEDLESS = "ok", "outside the range", "does not hold", "does not apply here"
UNUSABLE, EXTRAPOLATION, OUTLIER = "check the inputs", "an extrapolation", "near an outlier"


class Checks(NamedTuple):
    inputs: list[Cell]  # a few words on each
    constraints: list[Cell]
    usable: Cell  # 1 or 0
    verdict: Cell  # "" if there is no doubt


def labels_range(model: Model, place: int) -> str:
    """The sheet of labels has a column for each input."""
    return "Labels!" + xl_range_abs(1, place, len(model.encoding.inputs[place].levels), place)


def checked(model: Model, work: Formulas) -> Checks:
    """From the variable `typed`, which has "" for an empty cell, it sets `features`."""
    inputs, typed, parts = model.encoding.inputs, work.cells("typed"), []
    for place, (column, cell) in enumerate(zip(inputs, typed)):
        blank, value = blank_of(column), str(cell)
        if blank is not None:
            stand_in = f'"{blank}"' if column.levels else repr(blank).upper()
            value = f'IF({cell}="",{stand_in},{cell})'
        if column.levels:  # unlike = and MATCH, EXACT tells Co from CO and has no wildcards
            value = f"1*EXACT(TRIM({value}),TRIM(TRANSPOSE({labels_range(model, place)})))"
        parts.append((value, column.width))
    features = work.stored["features"] = work.gathered("The inputs", parts)
    words, present = [], causes(model.encoding)
    for column, cell, limits, block in zip(
        inputs, typed, ranges(model), model.encoding.slices.values()
    ):
        own, ok = features[block], f'"{OK}"'
        if column.levels:
            work.stored["own"] = own
            words.append((f'IF(SUM({work.read("own")})=1,{ok},"choose from the list")', 1))
            continue
        if limits:
            slack = 1e-9 * max(map(abs, limits))
            beyond = f"{own[0]}<{limits[0] - slack:.16G},{own[0]}>{limits[1] + slack:.16G}"
            ok = f'IF(OR({beyond}),"{OUTSIDE}",{ok})'
        if present[:, block.start].any():
            row = work.table(present[:, block.start], "causes")
            absent = f"SUMPRODUCT(1*({work.read('features')}<>0),{row})=0"
            ok = f'IF(AND({cell}<>"",{absent}),"{NEEDLESS}",{ok})'
        words.append((f'IF(ISNUMBER({own[0]}),{ok},"type a number")', 1))
    each = work.stored["words"] = work.gathered("Check each input", words)
    work.let("gaps", f"0*{work.read('features')}", len(features), "No blanks")
    if np.isfinite(model.encoding.codes).any():
        work.run(list(gap_steps(model.encoding)), ["gaps"])
    constraints = model.domain.binding if model.domain else ()
    holds = [(f'IF({_holds(c, features, work)},"{OK}","{BROKEN}")', 1) for c in constraints]
    obeyed = work.gathered("Check each constraint", holds) if holds else []
    counts = [f'SUM(1*({work.read("words")}="{word}"))' for word in (OK, OUTSIDE, NEEDLESS)]
    (usable,) = work.place("Usable", f"1*({'+'.join(counts)}={len(inputs)})", 1)
    doubts = [f"{counts[0]}<{len(inputs)}", *(f'{cell}<>"{OK}"' for cell in obeyed)]
    doubts += _far(model.domain, work) if model.domain else []
    near = _near(model, work)
    verdict = f'IF({near},"{OUTLIER}","")' if near else '""'
    verdict = f'IF({usable}=0,"",IF(OR({",".join(doubts)}),"{EXTRAPOLATION}",{verdict}))'
    return Checks(each, obeyed, usable, *work.place("The verdict", verdict, 1))


def _holds(constraint: Constraint, features: list[Cell], work: Formulas) -> str:
    """Its `holds`. What a blank hides cannot be checked."""
    sides = (
        side.written(lambda name: str(features[constraint.places[name]]))
        for side in (constraint.left, constraint.right)
    )
    form = "IFERROR({},0)" if constraint.is_equality else "({})"
    left, right = (form.format(side.replace(" ", "").upper()) for side in sides)
    departure = f"({right}-{left})" if constraint.sign == ">=" else f"({left}-{right})"
    if constraint.typical:
        departure += f"/(ABS({right})+{constraint.typical:.15G})"
    ends = [(sign, end) for sign, end in zip((">=", "<="), constraint.limits) if np.isfinite(end)]
    within = ",".join(f"{departure}{sign}{end:.15G}" for sign, end in ends) or "TRUE"
    gaps = "+".join(str(work.cells("gaps")[place]) for place in constraint.indices)
    return f"IFERROR(OR({gaps}>0,AND({within})),FALSE)"


def _far(domain: Domain, work: Formulas) -> list[str]:
    """The rest of `Domain.contains`, over the inputs that are given."""
    work.title, row, given = "The domain", work.read("features"), f"(1-{work.read('gaps')})"
    factors = f"{given}*{work.table(domain.scale**-2, 'inverse squared scales')}"
    found = [f"MIN({work.squares(row, domain.anchors.T, factors)})>{domain.radius**2:.16G}"]
    if domain.sphere:
        spans = np.where(domain.high > domain.low, domain.high - domain.low, 1)
        middle, units = (
            work.table((domain.low + domain.high) / 2, "middle"),
            work.table(spans, "spans"),
        )
        found.append(f"SUM({given}*(({row}-{middle})/{units})^2)>{domain.sphere**2:.16G}")
    if domain.bands.size:
        bands = work.table(domain.bands, "bands")
        least, greatest = (work.table(each, "limits") for each in domain.band_limits)
        across, whole = f"MMULT({row},{bands})", f"(MMULT({work.read('gaps')},ABS({bands}))=0)"
        found.append(f"SUM({whole}*(({across}<{least})+({across}>{greatest})))>0")
    return found if np.isfinite(domain.radius) else found[1:]


def _near(model: Model, work: Formulas) -> str:
    work.title, row, found = "An outlier", work.read("features"), []
    for outlier in model.outliers:
        at = work.table(outlier.features, "inputs")
        below, above = (work.table(each, "reach") for each in outlier.reach.clip(max=1e300))
        found.append(f"AND({at}-{row}<{below},{row}-{at}<{above})")
    return f"OR({','.join(found)})" if found else ""
