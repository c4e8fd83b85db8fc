"""The tables that ship with annlab: two measured, three simulated. See docs/datasets.md."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from annlab.data.builtin import pet_concrete, phenol_fenton, plastic_pyrolysis


@dataclass(frozen=True)
class Builtin:
    table: Callable[[], pd.DataFrame]
    targets: list[str]
    simulated: bool
    credit: str
    external: Callable[[], pd.DataFrame] | None = None  # further rows to score
    group: str | None = None  # the identifier column, which is no input


def _measured(name: str) -> Callable[[], pd.DataFrame]:
    return partial(pd.read_csv, Path(__file__).with_name(name))


_PYROLYSIS = (
    "'Pyrolysis of Mixed Plastic Waste: II. Artificial Neural Networks Prediction and Sensitivity "
    "Analysis'"
)

BUILTIN = {
    "concrete": Builtin(
        _measured("concrete.csv"),
        ["compressive_strength_mpa"],
        simulated=False,
        credit="Measured strengths compiled by I-Cheng Yeh (1998), "
        "from the UCI Machine Learning Repository under CC BY 4.0.",
    ),
    "plastic_blends": Builtin(
        _measured("plastic_blends.csv"),
        ["weight_left_pct"],
        simulated=False,
        credit=f"Measured points from Table 6 of {_PYROLYSIS}.",
        group="blend_id",
    ),
    "pet_concrete": Builtin(
        pet_concrete.table,
        ["compressive_strength_mpa"],
        simulated=True,
        credit="Simulated from Abrams' law with fibre effects, in the ranges of 'Application of "
        "Machine Learning to Predict the Mechanical Characteristics of Concrete Containing "
        "Recycled Plastic-Based Materials'.",
    ),
    "plastic_pyrolysis": Builtin(
        plastic_pyrolysis.table,
        ["weight_left_pct"],
        simulated=True,
        credit=f"Simulated from Arrhenius kinetics, on the 17 blends of {_PYROLYSIS}.",
        external=plastic_pyrolysis.new_points,
        group="blend_id",
    ),
    "phenol_fenton": Builtin(
        phenol_fenton.table,
        ["phenol_removal_pct", "toc_removal_pct"],
        simulated=True,
        credit="Simulated from Fenton kinetics with scavenging, on the 9 runs of 'Degradation and "
        "Mineralization of Phenol Compounds with Goethite Catalyst and Mineralization Prediction "
        "Using Artificial Intelligence'.",
        group="run_id",
    ),
}
