"""How well `optimize` and `suggest` find the maxima of known functions. All rows are simulated.

    python benchmarks/design.py optimize [FUNCTION ...] [--seeds 10]
    python benchmarks/design.py suggest [FUNCTION ...] [--seeds 10] [--by annlab botorch]

A point's regret is the true maximum less the true value there, as a share of the function's range.
The comparison needs `pip install botorch`.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize

from annlab.data.frames import dataset_from_frames
from annlab.design import optimize, suggest
from annlab.model.model import Model
from annlab.settings.training import ModelSettings, Settings, SplitSettings
from annlab.validation.train import train_run

CLOSE = 0.02  # the regret that counts as having arrived
NOISE = 0.01  # of a measurement, as a share of the range
BATCH = 2  # experiments suggested between fits
MOST_EXPERIMENTS = 80  # a loop that has not arrived by then counts as this many


@dataclass(frozen=True)
class Function:
    """Inputs run from 0 to 1; those of a mixture also sum to 1."""

    formula: Callable[[np.ndarray], np.ndarray]  # (rows, inputs) -> (rows,)
    inputs: int
    mixture: bool = False

    @property
    def names(self) -> list[str]:
        return [f"x{i + 1}" for i in range(self.inputs)]

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if self.mixture:
            return rng.dirichlet(np.ones(self.inputs), count)
        return rng.random((count, self.inputs))

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest value: the best of many random points, polished by SLSQP."""
        x = self.random(100_000, np.random.default_rng(0))
        total = [{"type": "eq", "fun": lambda p: p.sum() - 1}] if self.mixture else []

        def extreme(sign: int) -> float:
            def cost(point: np.ndarray) -> float:
                return sign * self.formula(point[None])[0]

            start, box = x[(sign * self.formula(x)).argmin()], [(0, 1)] * self.inputs
            return sign * minimize(cost, start, method="SLSQP", bounds=box, constraints=total).fun

        return extreme(1), extreme(-1)

    def regret(self, x: np.ndarray) -> np.ndarray:
        return (self.extremes[1] - self.formula(x)) / np.ptp(self.extremes)

    def measure(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.formula(x) + NOISE * np.ptp(self.extremes) * rng.standard_normal(len(x))

    def random_experiments(self) -> float:
        """The median number of random experiments until one has arrived."""
        share = np.mean(self.regret(self.random(2_000_000, np.random.default_rng(1))) <= CLOSE)
        return np.ceil(log(0.5) / log(1 - share)) if share else np.inf


def branin(x: np.ndarray) -> np.ndarray:
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return -(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def two_peaks(x: np.ndarray) -> np.ndarray:
    """A narrow peak, and a lower and wider one that is easier to find."""
    high, low = (((x - centre) ** 2).sum(axis=1) for centre in ([0.75, 0.3], [0.25, 0.7]))
    return np.exp(-high / 0.06) + 0.7 * np.exp(-low / 0.1)


def hartmann(x: np.ndarray) -> np.ndarray:
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    distances = (widths * (x[:, None] - 1e-4 * np.array(centres)) ** 2).sum(axis=2)
    return np.exp(-distances) @ [1, 1.2, 3, 3.2]


def reactor(x: np.ndarray) -> np.ndarray:
    """The yield of B in A -> B -> C, by temperature, time, catalyst and pH."""
    heat, duration, catalyst, acidity = x.T
    first = np.exp(2 * heat) * (0.3 + catalyst) * np.exp(-((acidity - 0.6) ** 2) / 0.2)
    second, t = 0.15 * np.exp(3.5 * heat), 0.1 + 1.9 * duration
    return first * (np.exp(-first * t) - np.exp(-second * t)) / (second - first)


def blend(x: np.ndarray) -> np.ndarray:
    """A Scheffé polynomial in four fractions."""
    a, b, c, d = x.T
    return 2 * a + b + 3 * c + d + 8 * a * b - 4 * c * d + 3 * b * d + 40 * a * b * c


def bowl(x: np.ndarray) -> np.ndarray:
    """A quadratic with interactions, whose top is inside the box."""
    offsets = x - [0.3, 0.65, 0.5, 0.8, 0.4, 0.55]
    return -(offsets**2).sum(axis=1) - 0.6 * (offsets[:, 1:] * offsets[:, :-1]).sum(axis=1)


FUNCTIONS = {
    "branin": Function(branin, 2),
    "two_peaks": Function(two_peaks, 2),
    "hartmann": Function(hartmann, 3),
    "reactor": Function(reactor, 4),
    "blend": Function(blend, 4, mixture=True),
    "bowl": Function(bowl, 6),
}


def fitted(function: Function, x: np.ndarray, y: np.ndarray, seed: int, **model: Any) -> Model:
    """By default the default model. Validation is left out, since it changes no prediction."""
    dataset = dataset_from_frames(
        pd.DataFrame(x, columns=function.names), pd.DataFrame({"y": y}), groups="none"
    )
    settings = Settings(model=ModelSettings(**model), split=SplitSettings("none"), seed=seed)
    return train_run(dataset, settings).model


def optimize_regret(function: Function, seed: int) -> float:
    """Of the first candidate, from a small model of 60 random rows for each input."""
    rng = np.random.default_rng(seed)
    x = function.random(60 * function.inputs, rng)
    model = fitted(function, x, function.measure(x, rng), seed, hidden=12, members=4)
    return function.regret(optimize(model, 1, maximize="y")[function.names].to_numpy())[0]


def by_annlab(function: Function, x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    least, most = (dict.fromkeys(function.names, end) for end in (0, 1))
    model = fitted(function, x, y, seed)
    table = suggest(model, BATCH, maximize="y", at_least=least, at_most=most, seed=len(x))
    return table[function.names].to_numpy()


def by_botorch(function: Function, x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """SingleTaskGP and qLogNoisyExpectedImprovement, each at its defaults."""
    from botorch.acquisition import qLogNoisyExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(1000 * seed + len(x))
    rows, ones = torch.tensor(x), torch.ones(function.inputs, dtype=torch.float64)
    model = SingleTaskGP(rows, torch.tensor(y)[:, None])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    points, _ = optimize_acqf(
        qLogNoisyExpectedImprovement(model, rows),
        torch.stack([0 * ones, ones]),
        q=BATCH,
        num_restarts=10,
        raw_samples=512,
        equality_constraints=[(torch.arange(len(ones)), ones, 1.0)] if function.mixture else None,
    )
    return points.numpy()


PROPOSERS = {"annlab": by_annlab, "botorch": by_botorch}


def suggest_experiments(function: Function, seed: int, by: str = "annlab") -> int:
    """The experiments until one has arrived, counting the 2 * inputs + 4 random ones at first."""
    rng = np.random.default_rng(seed)
    x = function.random(2 * function.inputs + 4, rng)
    y = function.measure(x, rng)
    while function.regret(x).min() > CLOSE:
        if len(x) >= MOST_EXPERIMENTS:
            return MOST_EXPERIMENTS
        new = PROPOSERS[by](function, x, y, seed)
        x, y = np.vstack([x, new]), np.append(y, function.measure(new, rng))
    return int(np.argmax(function.regret(x) <= CLOSE)) + 1


def compare(names: list[str], seeds: int, proposers: list[str]) -> None:
    """All proposers start from the same experiments."""
    logs: dict[str, list[float]] = {by: [] for by in proposers}
    for name in names:
        print(f"{name}: random sampling needs {FUNCTIONS[name].random_experiments():g}")
        for by in proposers:
            start = time.process_time()
            counts = [suggest_experiments(FUNCTIONS[name], seed, by) for seed in range(seeds)]
            logs[by] += map(log, counts)
            mean, spent = np.exp(np.log(counts).mean()), time.process_time() - start
            print(f"  {by:8} geometric mean {mean:.1f} of {counts} ({spent:.0f} s)", flush=True)
    print("all:", ", ".join(f"{by} {np.exp(np.mean(own)):.1f}" for by, own in logs.items()))
    if len(logs) == 2:
        ratios = np.subtract(logs["annlab"], logs["botorch"])
        ends = np.exp(ratios.mean() + np.array([0, -2, 2]) * ratios.std() / len(ratios) ** 0.5)
        print("annlab / botorch: {:.2f} (two standard errors: {:.2f} to {:.2f})".format(*ends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["optimize", "suggest"])
    parser.add_argument("functions", nargs="*", default=list(FUNCTIONS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--by", nargs="+", choices=PROPOSERS, default=list(PROPOSERS))
    given = parser.parse_args()
    if given.study == "suggest":
        compare(given.functions, given.seeds, given.by)
        return
    for name in given.functions:
        regrets = [optimize_regret(FUNCTIONS[name], seed) for seed in range(given.seeds)]
        print(f"{name:10} regret: median {np.median(regrets):.2%}, worst {max(regrets):.2%}")


if __name__ == "__main__":
    main()
