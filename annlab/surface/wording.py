"""A response surface in sentences, and as the console prints it."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from annlab.constraints.expression import quoted
from annlab.io.rows import list_rows
from annlab.io.wording import aligned, counted, listed
from annlab.surface.stationary import StationaryPoint
from annlab.surface.terms import FIRST_ORDER

if TYPE_CHECKING:
    from annlab.surface.analysis import ResponseSurface

AGREEMENT = 0.2  # the usual demand, between the adjusted and the predicted R2
COLLINEAR = 1e4  # a variance inflation: the standard error is a hundred times what it could be
SIGNIFICANT = 0.05
MOST_PRINTED = 45  # terms of an equation or an ANOVA on the console
STATISTICS = {
    "r2": "R2",
    "adjusted_r2": "adjusted R2",
    "predicted_r2": "predicted R2",
    "adequate_precision": "adequate precision",
    "deviation": "SD",
    "cv_percent": "CV %",
    "press": "PRESS",
}


def title(found: "ResponseSurface") -> str:
    """Such as "reduced quadratic model"."""
    kinds = {term.kind for term in found.surface.fit.terms}
    order = "linear" if kinds <= {*FIRST_ORDER, "curvature"} else "two-factor interaction"
    if "square" in kinds or ("blend" in kinds and order != "linear"):
        order = "quadratic"
    name = f"{'reduced ' * bool(found.removed)}{'Scheffé ' * ('blend' in kinds)}{order} model"
    return name + " with curvature" * ("curvature" in kinds)


def key(found: "ResponseSurface", name: Callable[[str], str] = quoted) -> str:
    """What the coded equation's letters stand for."""
    parts = []
    for column, symbol, origin, step in found.coding.itertuples(index=False):
        text = name(column)
        if abs(origin) > 1e-12 * step:
            text = f"{text} {'-' if origin > 0 else '+'} {abs(origin):.8g}"
            text = text if step == 1 else f"({text})"
        parts.append(f"{symbol} = {text}" + f" / {step:.8g}" * bool(abs(step - 1) > 1e-12))
    return ", ".join(parts)


def stationary(found: "ResponseSurface") -> Iterator[str]:
    yield from map(_point, found.stationary)
    if not found.stationary and not found.derived:
        yield "This model has no square of its own, so it locates no maximum or minimum."


def _point(point: StationaryPoint) -> str:
    eigenvalues = f"eigenvalues {', '.join(f'{value:.3g}' for value in point.eigenvalues)}"
    if point.nature == "ridge":
        return f"The surface is a ridge, with no single stationary point ({eigenvalues})."
    values = {k: f"{k} = {v if isinstance(v, str) else f'{v:.5g}'}" for k, v in point.at.items()}
    solved = [values.pop(name) for name in point.coded]
    coded = ", ".join(f"{value:.3f}" for value in point.coded.values())
    text = f"With {listed([*values.values()], 20)}, the" if values else "The"
    text += (
        f" stationary point is a {point.nature} of {point.value:.5g} at {listed(solved, 20)} "
        f"(coded {coded}; {eigenvalues})."
    )
    if held := [name for name in values if not isinstance(point.at[name], str)]:
        text += f" No level point is located along {listed(held)}, held at the centre."
    if not point.inside:
        text += " It lies outside the region of the runs, where the surface is an extrapolation."
    if not point.inside or point.nature == "saddle point":
        text += " The best settings within the region lie on its edge."
    return text + " The surface is nearly a ridge, so the point is poorly located." * (
        point.nearly_ridge
    )


def notes(found: "ResponseSurface") -> Iterator[str]:
    """What a reader of the ANOVA must know."""
    surface, aliases = found.surface, found.aliases
    if surface.alpha is not None:
        yield _removal(found)
    if squares := aliases.pop("curvature", None):
        yield (
            f"The centre points test the curvature, but cannot say which of {listed(squares)} it "
            "belongs to. The equation gives each an equal part; axial runs would separate them."
        )
    if chains := [
        listed([name, *others], 5).replace(" and ", ", ") for name, others in aliases.items()
    ]:
        yield (
            "These terms are aliased, and the first of each set holds the effect of them all: "
            f"{'; '.join(chains[:15])}{f'; {len(chains) - 15} more sets' * (len(chains) > 15)}."
        )
    if found.omitted:
        yield (
            f"The runs cannot estimate {listed(found.omitted, 6)} apart from the other terms. The "
            "model leaves them out, and any real effect of theirs biases the rest."
        )
    if (inflation := surface.fit.inflation) > COLLINEAR:
        yield (
            f"The terms are nearly collinear (variance inflation up to {inflation:.1g}), so single "
            "coefficients mean little, and least squares may predict wildly for new rows. Name "
            "fewer inputs in dataset.inputs, or predict with model=auto."
        )
    if any(term.kind == "blocks" for term in surface.fit.terms):
        shifts = [f"{shift:+.4g} in {label!r}" for label, shift in found.block_effects.items()]
        yield f"The equation is for the average block. The blocks add {listed(shifts, 12)}."
    if found.declared:
        yield "Unlike the saved model, this fit is free of the declared trends and known values."
    estimated = np.array(found.estimated)
    if np.isin(estimated, found.row_numbers).any():
        yield (
            f"The tests take the estimated inputs of {list_rows(estimated)} as measured. "
            "dataset.empty=drop leaves those out."
        )
    elif found.estimated:
        yield f"The surface leaves out {list_rows(estimated)}, where an input is blank."
    if found.grouped:
        yield "The tests take the rows as independent. They come in groups, so p is too small."
    yield from _tests(found)


def _removal(found: "ResponseSurface") -> str:
    rule = f"Backward elimination at p > {found.surface.alpha:g}"
    if not found.removed:
        return f"{rule} removed no term."
    return (
        f"{rule} removed {listed(found.removed, 10)}, keeping any term that a higher one contains. "
        "The terms were chosen on these rows, which flatters p and the predicted R2. The held-out "
        "score repeats the choice in each fold."
    )


def _tests(found: "ResponseSurface") -> Iterator[str]:
    model, (misfit, pure) = found.anova.iloc[0], (found.anova.iloc[i] for i in (-3, -2))
    if not found.surface.fit.df:
        yield (
            "The model has a coefficient for each run, which leaves no error for F tests. With a "
            "run held out it loses terms, so the held-out score is of a simpler model."
        )
        if len(effects := found.effects):
            real = effects[effects["p"] < SIGNIFICANT].sort_values("p")["term"].tolist()
            yield f"By Lenth's method, p < {SIGNIFICANT} for {listed(real, 15) or 'no term'}."
        return
    if model["p"] > SIGNIFICANT:
        yield f"The model is not significant (p = {model['p']:.3g})."
    if not pure["df"]:
        yield "No setting was repeated, so there is no pure error to test the lack of fit against."
    elif not pure["sum_sq"]:
        yield "The repeats are identical, which leaves no pure error to test the lack of fit."
    elif not misfit["df"]:
        yield "The model has a coefficient for each setting, so its lack of fit cannot be tested."
    elif misfit["p"] < SIGNIFICANT:
        yield (
            f"The lack of fit is significant (p = {misfit['p']:.3g}): the model misses the runs by "
            "more than repeats differ."
        )
    if count := len(needed := found.row_numbers[found.residuals["leverage"] == 1]):
        which = list_rows(needed) if count == 1 else f"each of {count} of the runs"
        yield f"There is no predicted R2, since the model needs {which}."
    elif found.statistics["adjusted_r2"] - found.statistics["predicted_r2"] > AGREEMENT:
        rows = found.residuals
        deleted = found.weights * (rows["residual"] / (1 - rows["leverage"])) ** 2
        if (share := deleted.max() / deleted.sum()) > 0.5:
            worst = rows.loc[deleted.idxmax()]
            yield (
                f"The predicted R2 is low mostly because of row {worst['row']:.0f}, which makes "
                f"{share:.0%} of PRESS and has a leverage of {worst['leverage']:.2f}. Check that "
                "run, or add one near it."
            )


def summary(found: "ResponseSurface") -> str:
    anova, statistics = found.anova, found.statistics
    lines = [f"Response surface of {found.target}: {title(found)}, {counted(len(found.y), 'row')}"]
    if len(found.real.terms) <= MOST_PRINTED:
        lines += [f"  Coded   {found.coded}", f"  where   {key(found)}", f"  Real    {found.real}"]
    else:
        lines.append(f"  Its {len(found.real.terms)} terms are in the report and in anova.csv.")
        anova = anova.iloc[[0, -4, -3, -2, -1]]
    outer = {0, len(found.anova) - 4, len(found.anova) - 1}
    rows = [
        ["  " * (index not in outer) + term, str(df), *map(_number, numbers, (6, 6, 4)), p_value(p)]
        for index, _, term, df, *numbers, p in anova.itertuples()
    ]
    table = aligned([["", "df", "sum of squares", "mean square", "F", "p"], *rows])
    scores = ", ".join(
        f"{name} {statistics[each]:{'.4f' if each.endswith('r2') else '.4g'}}"
        for each, name in STATISTICS.items()
        if np.isfinite(statistics[each])
    )
    rest = [*table, scores, *stationary(found), *notes(found)]
    return "\n".join([*lines, *(f"  {line}" for line in rest)])


def _number(value: Any, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:.{digits}g}"


def p_value(p: float) -> str:
    return "" if np.isnan(p) else "< 0.0001" if p < 1e-4 else f"{p:.4f}"
