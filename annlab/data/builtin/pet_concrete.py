"""Simulated 28-day strengths of concrete with PET fibres. No value here was measured."""

from random import Random

import numpy as np
import pandas as pd

from annlab.data.builtin.draws import normal, uniform

ROWS = 85
INPUTS = {  # the study's least, greatest and mean value; decimals kept
    "water_kg_m3": (79.7, 225, 183.3, 1),
    "binder_kg_m3": (290, 558, 408.3, 0),
    "coarse_aggregate_kg_m3": (600, 1223, 882.6, 0),
    "fine_aggregate_kg_m3": (677.5, 1000, 838.3, 1),
    "fibre_kg_m3": (0.64, 27, 10.1, 2),
    "fibre_tensile_strength_mpa": (100, 550, 188.5, 0),
    "fibre_modulus_mpa": (190, 12000, 3821, 0),
    "fibre_length_mm": (10, 64, 32.2, 0),
    "fibre_width_mm": (0.2, 12, 1.9, 1),
    "fibre_density_kg_m3": (1100, 1800, 1331, 0),
}
STRENGTHS = (20.9, 84.7)
BOND = {"string": 0.1, "irregular": 0.5, "embossed": 0.7, "deformed": 1.0}


def table() -> pd.DataFrame:
    """A Latin hypercube of 85 mixes, each input skewed towards the study's mean."""
    random = Random(0)
    mixes = pd.DataFrame()
    for name, (low, high, mean, decimals) in INPUTS.items():
        share = np.argsort(uniform(random, ROWS)) / (ROWS - 1)
        power = (high - mean) / (mean - low)  # the mean of share^power is 1 / (power + 1)
        mixes[name] = np.round(low + (high - low) * share**power, decimals)
    mixes["fibre_shape"] = np.array(list(BOND))[np.argsort(uniform(random, ROWS)) % len(BOND)]
    strength = _relative_strength(mixes) * (1 + 0.03 * normal(random, ROWS))
    stretched = np.interp(strength, (strength.min(), strength.max()), STRENGTHS)
    return mixes.assign(compressive_strength_mpa=stretched.round(1))


def _relative_strength(mixes: pd.DataFrame) -> np.ndarray:
    """Abrams' law, times the effects of grading, of fibres that bridge and fibres that clump."""
    ratio = mixes.water_kg_m3 / mixes.binder_kg_m3
    # The law holds for compacted concrete. A mix that is too dry keeps air, and is weaker for it.
    matrix = 14.0**-ratio / (1 + (0.2 / ratio) ** 4)
    sand = mixes.fine_aggregate_kg_m3 / (mixes.fine_aggregate_kg_m3 + mixes.coarse_aggregate_kg_m3)
    grading = 1 - 3 * (sand - 0.45) ** 2
    volume = 100 * mixes.fibre_kg_m3 / mixes.fibre_density_kg_m3  # percent
    bond = mixes.fibre_shape.map(BOND)
    # A fibre that grips works up to its strength; one that slips helps only by its stiffness.
    grip = bond * np.sqrt(mixes.fibre_tensile_strength_mpa / 550)
    stiffness = 0.2 * (1 - bond) * np.sqrt(mixes.fibre_modulus_mpa / 12000)
    bridging = 1 + 0.4 * (grip + stiffness) * (1 - np.exp(-volume / 0.3))
    aspect = mixes.fibre_length_mm / mixes.fibre_width_mm
    clumping = np.exp(-volume * (0.1 + 0.15 * aspect / (aspect + 50)))
    return (matrix * grading * bridging * clumping).to_numpy()
