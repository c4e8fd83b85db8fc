"""The report's section on the response surface."""

import re
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from annlab.report.digits import even
from annlab.report.figures.response_surface import (
    RIVALS,
    half_normal_plot,
    normal_plot,
    surface_and_networks,
)
from annlab.report.gallery import Gallery
from annlab.report.labels import fixed, in_unit_of, label, number
from annlab.report.subject import Subject
from annlab.report.tables import Table, score_rows
from annlab.surface import wording
from annlab.surface.analysis import ResponseSurface
from annlab.surface.equation import Equation, Monomial
from annlab.validation.scores import score


class EquationText(str):
    """An equation as a line of text, which also holds its terms for formats that typeset them."""

    equation: Equation

    @classmethod
    def of(cls, equation: Equation) -> Self:
        gap = "\N{NO-BREAK SPACE}"

        def size(term: Monomial) -> str:
            product = f"{gap}{_product(term)}" * bool(term.variables)
            return number(abs(term.coefficient), equation.digits) + product

        text = cls(f"{label(equation.target)} = {equation.right_side(size, '−', gap)}")
        text.equation = equation
        return text


def items(
    subject: Subject,
    found: ResponseSurface,
    held_out: pd.DataFrame | None,
    gallery: Gallery,
    end: str,
) -> list[Any]:
    """`held_out` is what `surface_comparison` returns, and `end` follows a figure's name."""
    mixture = " The components are coded as pseudo-components." * bool(found.surface.coding.mixture)
    levels = " A level in brackets is 1 if it applies, and else 0." * (
        not found.surface.coding.encoding.numeric.all()
    )
    parts: list[Any] = [
        f"The {wording.title(found)}, fitted to {len(found.y):,} rows by least squares, is in "
        "coded units",
        EquationText.of(found.coded),
        f"where {_typeset(wording.key(found, label))}.{mixture}{levels} In real units it is",
        EquationText.of(found.real),
        _coefficients(found),
        _anova(found),
        _statistics(found),
        _typeset(" ".join(wording.notes(found))),
        _typeset(" ".join(wording.stationary(found))),
        gallery.add(f"normal_plot{end}", normal_plot, found),
        gallery.add(f"half_normal_plot{end}", half_normal_plot, found),
    ]
    if held_out is not None and len(own := held_out[held_out["target"] == found.target]):
        parts += [
            _comparison(subject, own),
            gallery.add(f"surface_and_networks{end}", surface_and_networks, subject, own),
        ]
    return parts


def methods(surfaces: dict[str, ResponseSurface]) -> Iterator[str]:
    """Sentences for the methods paragraph."""
    for found in list(surfaces.values())[:1]:
        scheffe = ", in Scheffé's form for a mixture" * bool(found.surface.coding.mixture)
        blocks = any(term.kind == "blocks" for term in found.surface.fit.terms)
        yield (
            "A response surface with the terms up to second order that the runs can estimate was "
            f"fitted by least squares{scheffe}. Its terms were tested by partial (type III) sums "
            "of squares in coded units, and its lack of fit against the pure error of any repeats."
        )
        if blocks:
            yield (
                "Blocks were fitted as additive effects, from each fold's training rows, and were "
                "taken out of the response before the model was trained."
            )
        if alpha := found.surface.alpha:
            yield (
                f"Terms with p > {alpha:g} were removed one at a time, keeping the model "
                "hierarchical, and that selection was repeated within each fold."
            )


def _product(term: Monomial) -> str:
    return term.written(label, " × ", "²")


def _typeset(text: str) -> str:
    text = text.replace(" * ", " × ").replace("^2", "²").replace("predicted R2", "predicted R²")
    return re.sub(r"(?<=\s)-(?=[\d ])", "−", text)


def _column(values: Any, digits: int, lead: float | None = None) -> list[str]:
    cells = zip(values, even(values, digits, lead))
    return ["" if np.isnan(value) else "∞" if np.isinf(value) else cell for value, cell in cells]


def _coefficients(found: ResponseSurface) -> Table:
    from scipy.special import stdtrit

    t = stdtrit(found.surface.fit.df, 0.975)
    names = [_product(term) or "Constant" for term in found.coded.terms]
    values, errors = np.array([[value, error] for value, _, error in found.coded.terms]).T
    columns = values, errors, values - t * errors, values + t * errors
    cells = _column(np.concatenate(columns), 3, float(errors.min()))
    rows = [[name, *cells[place :: len(names)]] for place, name in enumerate(names)]
    head = ["Term", "Coefficient", "Standard error", "95% low", "95% high"]
    return Table(head, rows, "The response surface's coefficients, in coded units.")


def _anova(found: ResponseSurface) -> Table:
    anova = found.anova
    residual = anova["mean_sq"].iloc[-4]  # against which the terms are tested
    columns = [map(_typeset, anova["term"]), map(str, anova["df"])]
    squares = [_column(anova[name], 3, residual) for name in ("sum_sq", "mean_sq")]
    tests = _column(anova["f"], 3, 1.0), map(wording.p_value, anova["p"])
    rows = [list(row) for row in zip(*columns, *squares, *tests)]
    for row in (rows[0], *rows[-4:]):
        row[0] = row[0].capitalize()
    caption = (
        "Analysis of variance of the response surface. Each term is tested as if it were added "
        "last. The lack of fit and the pure error make up the residual."
    )
    return Table(["Source", "df", "Sum of squares", "Mean square", "F", "p"], rows, caption, 0)


def _statistics(found: ResponseSurface) -> Table:
    names = {k: v[0].upper() + v[1:].replace("R2", "R²") for k, v in wording.STATISTICS.items()}
    names |= {"r2": "R²", "deviation": in_unit_of("SD", found.target), "cv_percent": "CV (%)"}
    values = found.statistics
    row = [fixed(values[key]) if key.endswith("r2") else number(values[key], 4) for key in names]
    caption = (
        "The response surface's fit. Predicted R² and PRESS leave out each row in turn. Adequate "
        "precision is the range of the fitted values over their average error; above 4 is usual."
    )
    return Table(["Model", *names.values()], [["Surface", *row]], caption)


def _comparison(subject: Subject, held_out: pd.DataFrame) -> Table:
    measured = held_out["measured"].to_numpy()
    scores = {
        name: score(measured, held_out[name].to_numpy()) for name in RIVALS if name in held_out
    }
    lines = {RIVALS[name]: found for name, found in scores.items()}
    rows = score_rows(lines, scores["surface"], ("r2", "rmse", "mae", "mape"))
    caption = "The response surface on held-out rows. To compare it with networks, use model=auto."
    best = None
    if "networks" in scores:
        errors = held_out[["surface", "networks"]].sub(held_out["measured"], axis=0).abs()
        best = int(scores["networks"]["rmse"] < scores["surface"]["rmse"])
        closer = (errors["surface"] < errors["networks"]).sum()
        caption = (
            "The response surface and the networks, each fitted anew without the rows that it "
            f"predicts. The surface is the closer on {closer:,} "
            f"of the {len(errors):,} rows. The one with the lower RMSE is in bold."
        )
    head = ["Held out", "Rows", "R²", in_unit_of("RMSE", subject.target), "MAE", "MAPE (%)"]
    return Table(head, rows, caption, best)
