"""The default fit with its validation, beside CatBoost's 5-fold cross-validation and refit.

python -m benchmarks.boosting [ROWS ...]

Both use every core. The errors are on up to 2,000 other rows, which neither has seen.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from sklearn.model_selection import KFold, cross_val_predict

from annlab.estimator import Regressor
from benchmarks.speed import timed
from benchmarks.suites import FIRST_SEED, Case, independent
from benchmarks.tables import table

TABLES = {
    85: ["ISLR/Auto", "modeldata/biomass", "DAAG/ais", "energy"],
    1000: ["robustbase/NOxEmissions", "power", "kin8nm", "protein"],
    9000: ["power", "protein"],
}


def boosted(case: Case) -> CatBoostRegressor:
    trees = CatBoostRegressor(verbose=False, allow_writing_files=False)
    cross_val_predict(trees, case.x, case.y, cv=KFold(5, shuffle=True, random_state=0))
    return trees.fit(case.x, case.y)


def race(case: Case) -> dict[str, float]:
    ours, model = timed(Regressor(inputs="all").fit, case.x, case.y)
    theirs, trees = timed(boosted, case)
    errors = [np.linalg.norm(each.predict(case.new) - case.truth) for each in (model, trees)]
    return {
        "annlab s": ours,
        "CatBoost s": theirs,
        "time ratio": ours / theirs,
        "RMSE ratio": float(errors[0] / errors[1]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables = {name: (x, y) for name, x, y in independent()} | {"protein": table("protein")}
    x, y = tables["power"]
    race(Case.split("to warm up", x[:30], y[:30], np.arange(5)))
    for count in [*map(int, sys.argv[1:])] or TABLES:
        found = {}
        for name in TABLES[count]:
            x, y = tables[name]
            order = np.random.default_rng(FIRST_SEED).permutation(len(y))[: count + 2000]
            held = np.arange(count, len(order))
            found[name] = race(Case.split(name, x.iloc[order], y.iloc[order], held))
        results = pd.DataFrame(found).T
        results.loc["geometric mean"] = np.exp(np.log(results).mean())
        print(f"{count} rows", results.to_string(float_format="%.3g"), sep="\n", flush=True)
