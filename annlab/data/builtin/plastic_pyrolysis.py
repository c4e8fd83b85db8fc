"""Simulated thermogravimetry of plastic blends at 60 K/min. No value here was measured."""

from random import Random

import numpy as np
import pandas as pd

from annlab.data.builtin.draws import normal, uniform

POLYMERS = {  # activation energy in kJ/mol, temperature of fastest loss in K, ash in percent
    "pp_fraction": (200, 748, 0.294),
    "ps_fraction": (180, 722, 0.175),
    "hdpe_fraction": (240, 770, 0.218),
    "ldpe_fraction": (220, 758, 0.148),
}
BLENDS = np.array(  # the study's fractions, in the order of POLYMERS, and its count of points
    [
        (0, 0.7, 0.3, 0, 29),
        (0.3, 0.7, 0, 0, 32),
        (0, 0.7, 0, 0.3, 30),
        (0, 0.3, 0, 0.7, 33),
        (0.3, 0, 0, 0.7, 33),
        (0, 0, 0.3, 0.7, 33),
        (0, 0, 0.7, 0.3, 31),
        (0.3, 0, 0.7, 0, 33),
        (0, 0.3, 0.7, 0, 33),
        (0.7, 0, 0, 0.3, 32),
        (0.7, 0, 0.3, 0, 32),
        (0.7, 0.3, 0, 0, 32),
        (0.333, 0.333, 0.333, 0, 32),
        (0, 0.484, 0.325, 0.192, 33),
        (0.167, 0.484, 0, 0.349, 32),
        (0.295, 0, 0.55, 0.155, 29),
        (0.25, 0.25, 0.25, 0.25, 25),
    ]
)
GAS_CONSTANT = 8.314e-3  # kJ/(mol K)


def table() -> pd.DataFrame:
    """534 points on 17 curves, 15 K apart and ending at 843 K."""
    counts = BLENDS[:, -1].astype(int)
    temperature = np.concatenate([843.0 - 15 * np.arange(count)[::-1] for count in counts])
    return _simulate(np.repeat(np.arange(len(BLENDS)), counts), temperature, Random(0))


def new_points() -> pd.DataFrame:
    """Two further points on each curve, from 650 to 790 K, where the weight falls."""
    random = Random(1)
    blend = np.repeat(np.arange(len(BLENDS)), 2)
    return _simulate(blend, np.round(650 + 140 * uniform(random, len(blend)), 1), random)


def _simulate(blend: np.ndarray, temperature: np.ndarray, random: Random) -> pd.DataFrame:
    """Each polymer decomposes alone, by first-order Arrhenius kinetics on a steady ramp.

    The share left is exp(-(T / P)^2 exp(E / R (1 / P - 1 / T))): the temperature integral of Coats
    and Redfern (1964), with its prefactor set by the peak P through Kissinger's (1957) condition.
    """
    energy, peak, ash = np.array(list(POLYMERS.values())).T
    fractions, kelvin = BLENDS[blend, :-1], temperature[:, None]
    left = np.exp(-((kelvin / peak) ** 2) * np.exp(energy / GAS_CONSTANT * (1 / peak - 1 / kelvin)))
    weight = np.average(ash + (100 - ash) * left, weights=fractions, axis=1)
    noise = 0.05 + 0.4 * weight * (100 - weight) / 2500  # largest where the curve is steep
    weight = np.clip(weight + noise * normal(random, len(blend)), 0, 100)
    return pd.DataFrame(
        {
            "blend_id": blend + 1,
            **dict(zip(POLYMERS, fractions.T)),
            "temperature_k": temperature,
            "weight_left_pct": weight.round(2),
        }
    )
