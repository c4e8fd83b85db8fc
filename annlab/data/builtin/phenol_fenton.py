"""Simulated Fenton oxidation of phenol over goethite. No value here was measured."""

from itertools import product
from random import Random

import numpy as np
import pandas as pd

from annlab.data.builtin.draws import normal


def table() -> pd.DataFrame:
    """Nine runs sampled at 20, 40 and 60 minutes, and runs 1, 5 and 9 also at 1 minute."""
    runs = product((6, 10, 14), (100.0, 80.0, 60.0))  # peroxide per phenol, and phenol
    run, ratio, phenol, time = np.array(
        [
            (run, ratio, phenol, time)
            for run, (ratio, phenol) in enumerate(runs, start=1)
            for time in (1, 20, 40, 60)
            if time > 1 or run in (1, 5, 9)
        ]
    ).T
    iron, goethite, peroxide = np.round(0.22 * phenol, 1), phenol / 50, ratio * phenol

    # Both catalysts split the peroxide, at first order. Iron and spare peroxide scavenge radicals.
    split = peroxide * (1 - np.exp(-(0.0006 * iron + 0.002 * goethite) * time))
    exposure = split / phenol / (1 + iron / 10 + peroxide / 700)
    # Radicals turn phenol into intermediates, and those more slowly into carbon dioxide.
    fast, slow = 2.5, 0.42
    phenol_left = np.exp(-fast * exposure)
    carbon_left = (fast * np.exp(-slow * exposure) - slow * phenol_left) / (fast - slow)

    random = Random(0)

    def removal(left: np.ndarray, noise: float) -> np.ndarray:
        return np.clip(100 * (1 - left) + noise * normal(random, len(left)), 0, 100).round(1)

    return pd.DataFrame(
        {
            "run_id": run.astype(int),
            "phenol_mg_l": phenol,
            "ferrous_sulphate_mg_l": iron,
            "goethite_g_l": goethite,
            "h2o2_mg_l": peroxide,
            "time_min": time,
            "phenol_removal_pct": removal(phenol_left, 1.5),
            "toc_removal_pct": removal(carbon_left, 1.0),
        }
    )
