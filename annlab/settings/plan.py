"""What is asked of `annlab design`."""

from dataclasses import dataclass, field
from typing import Any

from annlab.settings.checks import check_seed
from annlab.settings.errors import UserError, unknown

KINDS = (
    *("auto", "factorial", "screening", "central_composite", "box_behnken"),
    *("mixture", "space_filling", "optimal"),
)
MODELS = ("linear", "interactions", "quadratic")  # each holds the terms of those before it
AXIAL = ("rotatable", "face", "inscribed")
MOST_FACTORS, MOST_LEVELS, MOST_RUNS = 40, 50, 2000


@dataclass
class PlanSettings:
    factors: dict[str, Any] = field(default_factory=dict)  # [low, high], levels or categories
    responses: Any = None  # names of the empty columns
    kind: str = "auto"
    runs: int | None = None  # with the centre runs; given `input`, those to add
    centre: int | None = None
    constraints: Any = None  # formulas
    model: str | None = None  # that an optimal design is best for
    criterion: str | None = None  # D or I
    axial: str | None = None
    input: Any = None  # a table to add runs to
    sheet: str | None = None  # of that table's workbook
    output: Any = None
    overwrite: bool = False
    seed: int = 0

    def check(self) -> None:
        choices = {"kind": KINDS, "model": MODELS, "criterion": tuple("DIdi"), "axial": AXIAL}
        for key, valid in choices.items():
            if (value := getattr(self, key)) is not None and value not in valid:
                raise unknown(key, value, "DI" if key == "criterion" else valid)
        if not self.factors and self.input is None:
            raise UserError(
                'No factors were given. Give each its range or its categories: "factors.pH=[3,9]" '
                '"factors.catalyst=[Fe,Cu]". To add runs to a table, name it in input=FILE.'
            )
        for key, least in (("runs", 1), ("centre", 0)):
            value = getattr(self, key)
            if value is not None and value not in range(least, MOST_RUNS + 1):
                raise UserError(
                    f"{key} must be a whole number from {least} to {MOST_RUNS:,}, but is {value}."
                )
        if self.runs and (self.centre or 0) >= self.runs:
            raise UserError(
                f"runs={self.runs} counts the centre runs too, so centre={self.centre} "
                "leaves no others. Raise runs, or leave it out."
            )
        check_seed(self.seed)
        searched = ("auto", "optimal", "mixture")
        applies = {"axial": ("central_composite",), "model": searched, "criterion": searched}
        for key, kinds in applies.items():
            if getattr(self, key) and self.kind not in kinds:
                wanted = "central_composite" if key == "axial" else "optimal"
                raise UserError(
                    f"{key} does not apply to kind={self.kind}. Leave it out, or use kind={wanted}."
                )
