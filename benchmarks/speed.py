"""Time to equal loss, beside other implementations: same cores, rows and starting weights.

python -m benchmarks.speed [CASE ...] [--peers NAME ...]

A peer trains for 100 epochs. annlab then trains from the same weights until its loss is as low,
and the ratio of the two times is reported: the median over the starts, and 0 for a start on which
annlab never gets there. Each peer is timed with the number of threads that suits it best.
"""

import argparse
import os
import time
from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

import annlab
from benchmarks.peers import PEERS, Peer
from benchmarks.tables import table

EXACT = 1e-12  # an MSE at which a network that can interpolate its rows is done
FIRST_SEED = 1000  # the damping rules were developed on lower ones
PATIENCE = 30  # seconds, after which a peer is given no further start


class Case(NamedTuple):
    table: str
    rows: int
    hidden: tuple[int, ...]
    starts: int
    epochs: int = 100
    members: int = 1


CASES = {
    "tga": Case("tga", 374, (15, 10), 21),
    "concrete": Case("concrete", 721, (19,), 21),
    "kin8nm": Case("kin8nm", 5000, (20,), 11),
    "protein": Case("protein", 45_730, (50,), 3, epochs=20),
    "256 networks": Case("yacht", 21, (10,), 16, members=256),
    "128 networks": Case("concrete", 59, (19,), 16, members=128),
}


def standardised(case: Case, device: str = "cpu") -> tuple[Tensor, Tensor]:
    """Distinct rows of a real table, drawn at random."""
    x, y = table(case.table)
    values = np.column_stack([x, y])[~x.duplicated()]
    values = np.random.default_rng(0).permutation((values - values.mean(0)) / values.std(0))
    both = torch.tensor(values[: case.rows], device=device)
    return both[:, :-1].contiguous(), both[:, -1:].contiguous()


def network(x: Tensor, hidden: tuple[int, ...], seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    pairs = pairwise((x.shape[1], *hidden, 1))
    parts = [part for sizes in pairs for part in (nn.Linear(*sizes), nn.Tanh())]
    return nn.Sequential(*parts[:-1]).to(x)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def with_threads(count: int, work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    before = torch.get_num_threads()
    with threadpool_limits(count):
        torch.set_num_threads(count)
        found = timed(work, *arguments)
    torch.set_num_threads(before)
    return found


def race(case: Case, peer: Peer, device: str) -> dict[str, float]:
    x, y = standardised(case, device)
    seeds = range(FIRST_SEED, FIRST_SEED + max(case.starts, case.members))
    networks = [network(x, case.hidden, seed) for seed in seeds]
    trial = (networks[0], x, y, case.epochs if peer is PEERS["optimistix"] else 3, EXACT)
    first, _ = timed(peer, *trial)
    seconds = {count: with_threads(count, peer, *trial)[0] for count in {1, os.cpu_count() or 1}}
    threads = min(seconds, key=seconds.__getitem__)
    runs: list[tuple[float, float]] = []
    while len(runs) < case.starts and sum(seconds for seconds, _ in runs) < PATIENCE:
        runs.append(with_threads(threads, peer, networks[len(runs)], x, y, case.epochs, EXACT))
    theirs, losses = np.array(runs).T
    annlab.fit_least_squares(deepcopy(networks[0]), x, y, 2)

    if case.members > 1:  # the peer trains them one by one, so a sample of them is scaled up
        goal = max(float(np.median(losses)), EXACT)
        fits = [
            timed(annlab.fit_least_squares, deepcopy(networks), x, y, 100, goal) for _ in range(3)
        ]
        ours = np.array([np.median([seconds for seconds, _ in fits])])
        theirs = np.array([theirs.mean() * case.members])
        reached = np.array([fit.mse <= goal for fit in fits[0][1]])
        ours = ours if reached.mean() >= 0.5 else ours * np.inf
    else:
        pairs = zip(networks, np.maximum(losses, EXACT))
        fits = [
            timed(annlab.fit_least_squares, n, x, y, 5 * case.epochs, goal) for n, goal in pairs
        ]
        errors = [(n(x) - y).square().mean().item() for n in networks[: len(runs)]]
        reached = errors <= np.maximum(losses, EXACT)
        ours = np.where(reached, [seconds for seconds, _ in fits], np.inf)
    return {
        "starts": len(runs),
        "peer s": np.median(theirs),
        "peer's MSE": np.median(losses),
        "annlab s": np.median(ours),
        "ratio": np.median(theirs / ours),
        "reached %": 100 * reached.mean(),
        "with compiling": np.median((theirs + max(first - seconds[threads], 0)) / ours),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--peers", nargs="+", default=list(PEERS))
    given = parser.parse_args()
    for name in given.cases:
        results = pd.DataFrame({p: race(CASES[name], PEERS[p], "cpu") for p in given.peers}).T
        print(f"\n{name}: {CASES[name]}\n{results.to_string(float_format='%.3g')}", flush=True)
