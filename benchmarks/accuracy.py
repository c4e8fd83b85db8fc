"""Accuracy and interval coverage of the default model, beside its rivals.

python -m benchmarks.accuracy [suite] [curves] [linear] [splits] [--effort E] [--device D]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.groups import find_groups
from annlab.estimator import Regressor
from benchmarks.rivals import RIVALS, linear
from benchmarks.tables import SUITE, standard_split, suite_split, table

Options = dict[str, Any]
SPLITS = {"concrete": 20, "energy": 20, "yacht": 20, "kin8nm": 5, "power": 5}


def rmse(predicted: np.ndarray, measured: np.ndarray) -> float:
    """The mean over runs, if there are several."""
    return float(np.sqrt(((predicted - measured) ** 2).mean(axis=-1)).mean())


def trial(
    x: pd.DataFrame, y: pd.Series, train: np.ndarray, test: np.ndarray, options: Options
) -> dict[str, float]:
    start = time.perf_counter()
    model = Regressor(**options).fit(x.iloc[train], y.iloc[train])
    seconds, measured = time.perf_counter() - start, y.iloc[test].to_numpy()
    lower, upper = model.predict_interval(x.iloc[test])
    return {
        "annlab": rmse(model.predict(x.iloc[test]), measured),
        "covered %": 100 * np.mean((lower <= measured) & (measured <= upper)),
        "seconds": seconds,
    }


def suite(options: Options) -> pd.DataFrame:
    """Nine tables, 85 training rows, 10 seeds: held-out RMSE, and annlab's over each rival's."""
    rows = []
    for name in SUITE:
        x, y = table(name)
        for seed in range(10):
            train, test = suite_split(len(y), seed)
            arrays = x.to_numpy()[train], y.to_numpy()[train], x.to_numpy()[test]
            rivals = {
                key: rmse(rival(*arrays), y.to_numpy()[test]) for key, rival in RIVALS.items()
            }
            rows.append({"table": name} | trial(x, y, train, test, options) | rivals)
    means = pd.DataFrame(rows).groupby("table", sort=False).mean()
    ratios = pd.DataFrame({f"to {key}": means["annlab"] / means[key] for key in RIVALS})
    overall = pd.concat([np.exp(np.log(ratios).mean()), means[["covered %", "seconds"]].mean()])
    means = means.join(ratios)
    means.loc["overall"] = overall
    return means


def curves(options: Options) -> pd.DataFrame:
    """Coverage on a fifth of the curves, held out whole; at most 300 other rows train."""
    rows = []
    for name in ("yacht", "photocatalysis", "fenton", "tga"):
        x, y = table(name)
        groups = find_groups(x, x[[]]).groups
        assert groups is not None
        for fold, held in enumerate(
            np.array_split(np.random.default_rng(0).permutation(groups.max() + 1), 5)
        ):
            test = np.isin(groups, held)
            train = np.random.default_rng(fold).permutation(np.flatnonzero(~test))[:300]
            rows.append({"table": name} | trial(x, y, train, np.flatnonzero(test), options))
    return pd.DataFrame(rows).groupby("table", sort=False).mean()


def nearly_linear(options: Options) -> pd.DataFrame:
    """Simulated planes with noise, 20 of each: held-out RMSE over that of linear regression."""
    rows = []
    for count, inputs, r2 in (
        (40, 4, 0.7),
        (85, 3, 0.5),
        (85, 8, 0.8),
        (85, 6, 0.97),
        (300, 8, 0.6),
    ):
        for seed in range(20):
            rng = np.random.default_rng([count, inputs, seed])
            x, slopes = rng.uniform(1, 10, (count + 1000, inputs)), rng.normal(size=inputs)
            y = x @ slopes + rng.normal(0, (x @ slopes).std() * np.sqrt(1 / r2 - 1), len(x))
            model = Regressor(**options, split="none").fit(x[:count], y[:count])
            ours, plane = model.predict(x[count:]), linear(x[:count], y[:count], x[count:])
            ratio = rmse(ours, y[count:]) / rmse(plane, y[count:])
            rows.append({"rows": count, "inputs": inputs, "R2": r2, "to linear": ratio})
    return pd.DataFrame(rows).groupby(["rows", "inputs", "R2"], sort=False).mean()


def splits(options: Options) -> pd.DataFrame:
    """All rows, on the standard splits: test RMSE and its standard error. Nothing is held out."""
    rows = []
    for name, count in SPLITS.items():
        x, y = table(name)
        for split in range(count):
            found = trial(x, y, *standard_split(name, len(y), split), options | {"split": "none"})
            rows.append({"table": name, "annlab": found["annlab"], "seconds": found["seconds"]})
    by_table = pd.DataFrame(rows).groupby("table", sort=False)
    return by_table.mean().assign(error=by_table["annlab"].sem())


STUDIES: dict[str, Callable[[Options], pd.DataFrame]] = {
    "suite": suite,
    "curves": curves,
    "linear": nearly_linear,
    "splits": splits,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    for study in given.studies:
        result = STUDIES[study]({"effort": given.effort, "device": given.device})
        print(
            STUDIES[study].__doc__,
            result.to_string(float_format="%.4g", na_rep=""),
            sep="\n",
            flush=True,
        )
