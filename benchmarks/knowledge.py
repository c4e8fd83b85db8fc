"""What declared directions and initial values do to the error on new curves, and what they cost.

python -m benchmarks.knowledge [SEEDS]
"""

import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd

from annlab.estimator import Regressor
from benchmarks import suites
from benchmarks.accuracy import fitted

TGA = {"decreasing": "temperature_k", "known": "mass_left_pct = 100 where temperature_k = 300"}
DECLARED: dict[str, dict[str, Any]] = {
    "photocatalysis": {"increasing": "time_min", "known": "removal_pct = 0 where time_min = 0"},
    "fenton": {
        "decreasing": "time_min",
        "known": "h2o2_mg_l = h2o2_initial_mg_l where time_min = 0",
    },
    "tga": TGA,
    "tga labs": TGA,
    "concrete": {"increasing": "age_d"},
}


def turning_back(model: Regressor, case: suites.Case, lines: int = 1000) -> float:
    """The most that a prediction turns back along random lines, in % of the target's range."""
    (direction,), rng = model.model_.directions, np.random.default_rng(0)
    low, high = case.x.min(), case.x.max()
    rows = case.x.sample(lines, replace=True, random_state=0)
    numbers = case.x.columns[case.x.nunique() > 2]  # the others may be one-hot
    rows[numbers] = rng.uniform(low[numbers], high[numbers], (lines, len(numbers)))
    along = np.linspace(low[direction.input], high[direction.input], 60)
    grid = rows.iloc[np.arange(lines).repeat(60)].assign(**{direction.input: np.tile(along, lines)})
    rising = direction.sign * model.predict(grid).reshape(lines, -1)
    return 100 * (np.maximum.accumulate(rising, axis=1) - rising).max() / np.ptp(case.y)


def study(seeds: int) -> pd.DataFrame:
    rows, timed = [], set()
    for case in suites.groups(seeds):
        if case.table not in DECLARED:
            continue
        found: dict[str, Any] = {"table": case.table}
        for name, declared in (("without", {}), ("with", DECLARED[case.table])):
            model = fitted(case, declared | {"split": "none"})
            found[name] = ((model.predict(case.new) - case.truth) ** 2).mean()
            if case.table not in timed:  # with its validation, as by default
                start = time.perf_counter()
                fitted(case, declared)
                found[f"seconds {name}"] = time.perf_counter() - start
        timed.add(case.table)
        rows.append(found | {"turns back, %": turning_back(model, case)})
    tables = pd.DataFrame(rows).groupby("table", sort=False)
    table = (tables[["without", "with"]].mean() ** 0.5).add_prefix("RMSE ")
    table["ratio"] = table["RMSE with"] / table["RMSE without"]
    table["turns back, %"] = tables["turns back, %"].max()
    table["time ratio"] = tables["seconds with"].max() / tables["seconds without"].max()
    table.loc["curves, geometric mean", "ratio"] = np.exp(
        np.log(table["ratio"].drop("concrete")).mean()
    )
    return table


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(study(int(sys.argv[1]) if sys.argv[1:] else 2).to_string(float_format="%.3g", na_rep=""))
