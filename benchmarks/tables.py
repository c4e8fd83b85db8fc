"""The real tables that the benchmarks use. They are not part of the project."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

OTHER_STRENGTHS = ["splitting_tensile_strength_mpa", "flexural_strength_mpa"]
# name: file, target, columns that are no inputs
TABLES: dict[str, tuple[str, str, list[str]]] = {
    "concrete": ("benchmarks/concrete_strength_yeh", "compressive_strength_mpa", []),
    "energy": ("benchmarks/energy_efficiency", "heating_load", ["cooling_load"]),
    "yacht": ("benchmarks/yacht", "residuary_resistance", []),
    "power": ("benchmarks/power_plant", "net_power_mw", []),
    "kin8nm": ("benchmarks/kin8nm", "distance", []),
    "rubber": ("field/concrete_rubber_li", "compressive_strength_mpa", OTHER_STRENGTHS),
    "photocatalysis": ("field/photocatalysis_malachite_green", "removal_pct", ["dye_final_mg_l"]),
    "fenton": ("field/photo_fenton_h2o2", "h2o2_mg_l", []),
    "tga": ("field/tga_pmma_7rates_macfp", "mass_left_pct", ["time_s", "mass_mg"]),
    "protein": ("benchmarks/protein", "rmsd_angstrom", []),
}
SUITE = [name for name in TABLES if name != "protein"]


def folder() -> Path:
    if "ANNLAB_REFERENCE_DATA" not in os.environ:
        raise SystemExit("Set ANNLAB_REFERENCE_DATA to the folder of reference tables.")
    return Path(os.environ["ANNLAB_REFERENCE_DATA"])


def table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs, with categories as one-hot columns and without identifiers, and the target."""
    file, target, others = TABLES[name]
    rows = pd.read_csv(folder() / f"{file}.csv").dropna(subset=target)
    identifiers = [column for column in rows if column.endswith("_id")]
    x = pd.get_dummies(rows.drop(columns=[target, *others, *identifiers]), dtype=float)
    return x.astype(float), rows[target].astype(float)


def standard_split(name: str, rows: int, split: int) -> tuple[np.ndarray, np.ndarray]:
    """One of the 20 splits of Hernández-Lobato and Adams (2015)."""
    stem = Path(TABLES[name][0]).name
    listed = pd.read_csv(folder() / "benchmarks" / "splits" / f"{stem}_test_rows.csv")
    test = listed.test_row[listed.split == split].to_numpy()
    return np.delete(np.arange(rows), test), test
