"""The front that `optimize pareto=N` finds, beside NSGA-II's on the same model.

    pip install pymoo
    python benchmarks/front.py [PROBLEM ...] [--seeds 3] [--points 100] [--generations 200]
                               [--inside]

The default model learns each of pymoo's test problems from simulated rows. Both searches then range
over the whole box, or with --inside over the model's domain, and return as many points. Their
hypervolumes are measured by pymoo, from 10% beyond the worst values on either front.
"""

import argparse
import time

import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from annlab.data.frames import dataset_from_frames
from annlab.design import optimize
from annlab.model.model import Model
from annlab.settings.training import Settings, SplitSettings
from annlab.validation.train import train_run

ROWS = 150
PROBLEMS = {
    "zdt1": {"n_var": 6},  # convex
    "zdt2": {"n_var": 6},  # concave
    "zdt3": {"n_var": 4},  # in pieces
    "kursawe": {},
    "dtlz2": {"n_var": 6},  # three goals, on a sphere
    "dtlz5": {"n_var": 6},  # on a curve
    "dtlz7": {"n_var": 5},  # in four pieces
}


def fitted(name: str) -> Model:
    problem, rng = get_problem(name, **PROBLEMS[name]), np.random.default_rng(0)
    x = rng.uniform(problem.xl, problem.xu, (ROWS, problem.n_var))
    y = problem.evaluate(x)
    y += 0.01 * y.std(axis=0) * rng.standard_normal(y.shape)
    frames = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("f")
    dataset = dataset_from_frames(*frames, groups="none", inputs="all", bounds="none")
    return train_run(dataset, Settings(split=SplitSettings("none"))).model


def by_annlab(model: Model, points: int, seed: int, inside: bool) -> np.ndarray:
    table = optimize(
        model, minimize=model.targets, pareto=points, extrapolate=not inside, seed=seed
    )
    return model.predict(table)


def by_nsga2(model: Model, points: int, generations: int, seed: int, inside: bool) -> np.ndarray:
    domain = model.domain
    assert domain

    class Predicted(Problem):
        def _evaluate(self, x: np.ndarray, out: dict[str, np.ndarray]) -> None:
            out["F"] = model.evaluate(x)
            if inside and domain:
                out["G"] = ~domain.contains(x) * (domain.distance(x) + 1e-9)

    low, high = domain.low, domain.high
    problem = Predicted(
        n_var=len(low), n_obj=len(model.targets), n_ieq_constr=int(inside), xl=low, xu=high
    )
    return minimize(problem, NSGA2(points), ("n_gen", generations), seed=seed).F


def volume_ratio(ours: np.ndarray, theirs: np.ndarray) -> float:
    both = np.vstack([ours, theirs])
    volume = HV(both.max(axis=0) + 0.1 * np.ptp(both, axis=0))
    return volume(ours) / volume(theirs)


def compare(model: Model, seeds: int, points: int, generations: int, inside: bool) -> str:
    ratios, seconds = [], np.zeros(2)
    for seed in range(seeds):
        start = time.process_time()
        ours, between = by_annlab(model, points, seed, inside), time.process_time()
        theirs = by_nsga2(model, points, generations, seed, inside)
        seconds += np.diff([start, between, time.process_time()]) / seeds
        ratios.append(volume_ratio(ours, theirs))
    return (
        f"hypervolume over NSGA-II's: mean {np.mean(ratios):.4f}, least {min(ratios):.4f}; "
        f"{seconds[0]:.2f} s of CPU against {seconds[1]:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--inside", action="store_true")
    given = parser.parse_args()
    for name in given.problems:
        result = compare(fitted(name), given.seeds, given.points, given.generations, given.inside)
        print(f"{name:8} {result}", flush=True)


if __name__ == "__main__":
    main()
