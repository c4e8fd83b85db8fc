"""Accuracy and intervals of the default model, beside its peers.

python -m benchmarks.accuracy [STUDY ...] [--model M] [--effort E] [--device D] [--seeds N]
"""

import argparse
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annlab.estimator import Regressor
from benchmarks import rivals, suites
from benchmarks.expert_gp import expert_gp
from benchmarks.suites import Case

Options = dict[str, Any]
Peer = Callable[[Case], np.ndarray]


def arrays(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return case.x.to_numpy(), case.y.to_numpy(), case.new.to_numpy()


def peer(rival: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> Peer:
    return lambda case: rival(*arrays(case))


def fitted(case: Case, options: Options) -> Regressor:
    groups = "none" if case.groups is None else case.groups
    return Regressor(**options, inputs="all").fit(case.x, case.y, groups=groups)


def compared(cases: Iterable[Case], options: Options, peers: dict[str, Peer]) -> pd.DataFrame:
    """Each table's RMSE over all its cases, and that over each peer's. Peers get our floor too."""
    rows = []
    for case in cases:
        found = {"RMSE": fitted(case, options | {"split": "none"}).predict(case.new)}
        floor = 0 if case.y.min() >= 0 else -np.inf
        found |= {f"to {name}": each(case).clip(floor) for name, each in peers.items()}
        squares = {key: ((value - case.truth) ** 2).mean() for key, value in found.items()}
        rows.append({"table": case.table} | squares)
    errors = pd.DataFrame(rows).groupby("table", sort=False).mean() ** 0.5
    ours = errors.pop("RMSE")
    if len(peers) > 1:
        errors["to its best"] = errors.min(axis=1)
    ratios = errors.rdiv(ours, axis=0)
    reserved = ratios[ratios.index.isin(suites.RESERVED)]
    summary = {
        "geometric mean": np.exp(np.log(ratios).mean()),
        "median": ratios.median(),
        "reserved tables": np.exp(np.log(reserved).mean()),
    }
    return pd.concat([ours.to_frame().join(ratios), pd.DataFrame(summary).T.dropna(how="all")])


PEERS: dict[str, Peer] = {
    "GP": lambda case: expert_gp(*arrays(case), case.groups)[0],
    "extra trees": peer(rivals.extra_trees),
    "XGBoost": peer(rivals.xgboost),
    "linear": peer(rivals.linear),
}
ON_GROUPS: dict[str, Peer] = {
    "log GP": lambda case: expert_gp(*arrays(case), case.groups)[2],
    "CatBoost": peer(rivals.catboost),
}
QUADRATIC = {"quadratic": peer(rivals.quadratic)}


def random_rows(count: int, options: Options, seeds: int) -> pd.DataFrame:
    peers = PEERS | ({"fitnet": peer(rivals.fitnet)} if count == 85 else {})
    return compared(suites.rows(count, seeds), options, peers)


def intervals(cases: Iterable[Case], options: Options) -> pd.DataFrame:
    """Percent covered at 95%, in each fifth of the predictions, and the interval score."""
    parts = []
    for case in cases:
        model, (mean, deviation, _) = fitted(case, options), expert_gp(*arrays(case), case.groups)
        lower, upper = model.predict_interval(case.new)
        ranks = pd.Series(model.predict(case.new)).rank(pct=True, method="first")
        found = {
            "table": case.table,
            "fifth": np.ceil(5 * ranks).astype(int),
            "covered": 100 * ((lower <= case.truth) & (case.truth <= upper)),
            "ours": _score(case.truth, lower, upper),
            "GP": _score(case.truth, mean - 1.96 * deviation, mean + 1.96 * deviation),
        }
        parts.append(pd.DataFrame(found))
    rows = pd.concat(parts)
    means = rows.groupby("table", sort=False).mean()
    table = means[["covered"]].join(rows.pivot_table("covered", "table", "fifth"))
    table["score to GP"] = ratios = means["ours"] / means["GP"]
    table.loc["overall"] = [*table.mean()[:-1], np.exp(np.log(ratios).mean())]
    return table


def _score(truth: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Gneiting and Raftery's (2007): the width, and 2 / 0.05 times any miss."""
    return upper - lower + 40 * np.abs(truth - truth.clip(lower, upper))


def planes(options: Options, seeds: int) -> pd.DataFrame:
    return compared(suites.planes(4 * seeds), options, {"linear": PEERS["linear"]})


def standard_splits(options: Options, seeds: int) -> pd.DataFrame:
    """The mean test RMSE and its standard error, as papers report them."""
    each = pd.concat(compared([case], options, {})[:1] for case in suites.splits())
    return each["RMSE"].groupby(level=0, sort=False).agg(["mean", "sem"])


STUDIES: dict[str, Callable[[Options, int], pd.DataFrame]] = {
    "groups": lambda options, seeds: compared(suites.groups(1), options, PEERS | ON_GROUPS),
    **{f"rows{count}": partial(random_rows, count) for count in (25, 85, 300)},
    "designs": lambda options, seeds: compared(suites.designs(), options, QUADRATIC),
    "simulated": lambda options, seeds: compared(suites.simulated(seeds), options, QUADRATIC),
    "planes": planes,
    "splits": standard_splits,
    "intervals": lambda options, seeds: intervals(suites.rows(85, seeds), options),
    "group_intervals": lambda options, seeds: intervals(suites.groups(1), options),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=4)
    given = vars(parser.parse_args())
    studies, seeds = given.pop("studies"), given.pop("seeds")
    warnings.simplefilter("ignore")
    for study in studies:
        table = STUDIES[study](given, seeds).to_string(float_format="%.3g", na_rep="")
        print(study, table, sep="\n", flush=True)
