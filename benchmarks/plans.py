"""How near `annlab design kind=optimal` comes to the best design.

    python -m benchmarks.plans [SEEDS]

The best is a proven optimum where there is one. Otherwise it is the best of many starts of
L-BFGS-B on all the coordinates, which shares no code with annlab's search.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from math import log
from time import process_time
from typing import Any

import numpy as np
from scipy.optimize import minimize

from annlab.design import plan


def linear(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x])


def interactions(x: np.ndarray) -> np.ndarray:
    return np.column_stack([linear(x), *(a * b for a, b in combinations(x.T, 2))])


def quadratic(x: np.ndarray) -> np.ndarray:
    return np.column_stack([interactions(x), x**2])


def scheffe(x: np.ndarray) -> np.ndarray:
    return interactions(x)[:, 1:]


def log_determinant(matrix: np.ndarray) -> float:
    return float(np.linalg.slogdet(matrix.T @ matrix)[1])


@dataclass
class Case:
    name: str
    factors: int
    runs: int
    terms: Callable[[np.ndarray], np.ndarray]
    best: float  # log det X'X
    keys: dict[str, Any] = field(default_factory=dict)
    low: float = -1

    def efficiency(self, seed: int = 0) -> float:
        factors = {f"x{place}": [self.low, 1] for place in range(self.factors)}
        sheet = plan(factors, kind="optimal", runs=self.runs, seed=seed, **self.keys)
        matrix = self.terms(sheet[list(factors)].to_numpy())
        return float(np.exp((log_determinant(matrix) - self.best) / matrix.shape[1]))


def proven() -> Iterator[Case]:
    # Bounds on the determinant of n runs of -1 and 1, each of which is reached at these sizes.
    bounds: list[tuple[str, tuple[int, ...], Callable[[int], float]]] = [
        ("Hadamard's bound", (8, 12, 16, 20), lambda n: n * log(n)),
        ("Barba's bound", (5, 13), lambda n: log(2 * n - 1) + (n - 1) * log(n - 1)),
        ("Ehlich's bound", (6, 10, 14, 18), lambda n: 2 * log(2 * n - 2) + (n - 2) * log(n - 2)),
    ]
    for name, sizes, bound in bounds:
        for n in sizes:
            yield Case(f"main effects, {name}", n - 1, n, linear, bound(n), {"model": "linear"})
    for factors, n in ((5, 16), (6, 32)):
        best = (1 + factors * (factors + 1) // 2) * log(n)
        yield Case("interactions", factors, n, interactions, best, {"model": "interactions"})
    for parts in (3, 4, 6):
        lattice = np.eye(parts)[list(combinations_with_replacement(range(parts), 2))].mean(axis=1)
        total = {"constraints": " + ".join(f"x{place}" for place in range(parts)) + " = 1"}
        best = log_determinant(scheffe(lattice))
        yield Case("mixture, the simplex lattice", parts, len(lattice), scheffe, best, total, 0)
    for n in (6, 12):  # a sixth of the runs at the centre, and the rest evenly around the rim
        angles = 2 * np.pi * np.arange(n * 5 // 6) / (n * 5 // 6)
        disc = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), np.zeros((n // 6, 2))])
        rim = {"constraints": "x0^2 + x1^2 <= 1"}
        yield Case("quadratic on a disc", 2, n, quadratic, log_determinant(quadratic(disc)), rim)


def searched(factors: int, runs: int, starts: int) -> Case:
    first, second = np.array([*combinations(range(factors), 2), *zip(*[range(factors)] * 2)]).T

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        x = flat.reshape(runs, factors)
        matrix = np.column_stack([linear(x), x[:, first] * x[:, second]])
        information = matrix.T @ matrix + 1e-9 * np.eye(matrix.shape[1])
        pull = -2 * np.linalg.solve(information, matrix.T).T
        products, eye = pull[:, factors + 1 :], np.eye(factors)
        slopes = (products * x[:, second]) @ eye[first] + (products * x[:, first]) @ eye[second]
        return -np.linalg.slogdet(information)[1], (pull[:, 1 : factors + 1] + slopes).ravel()

    bounds = [(-1, 1)] * (runs * factors)
    points = np.random.default_rng(0).uniform(-1, 1, (starts, runs * factors))
    best = -min(minimize(loss, start, jac=True, bounds=bounds).fun for start in points)
    return Case(f"quadratic, best of {starts} starts", factors, runs, quadratic, best)


def main(seeds: int) -> None:
    sizes = [(2, 6), (2, 7), (2, 8), (2, 9), (3, 10), (3, 14), (3, 20), (4, 15), (4, 24), (5, 21)]
    print("| case | factors | runs | lowest D-efficiency | seconds |\n|---|---|---|---|---|")
    for case in [*proven(), *(searched(*size, 300) for size in sizes)]:
        start = process_time()
        lowest = min(map(case.efficiency, range(seeds)))
        seconds = (process_time() - start) / seeds
        print(f"| {case.name} | {case.factors} | {case.runs} | {lowest:.2%} | {seconds:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
