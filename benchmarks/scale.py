"""How time and memory grow with rows, cores and devices. The rows here are simulated.

python -m benchmarks.scale [epoch] [cores] [gpu]
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor

import annlab
from annlab.nn.matrices import gram_of
from annlab.nn.sequential import read_weights, recognise
from annlab.optim.cores import one_thread, own_threads
from annlab.optim.modules import train_population
from annlab.optim.training import Stopping
from benchmarks.peers import torch_lm
from benchmarks.speed import network, timed, with_threads

CORES = len(os.sched_getaffinity(0))
WEIGHTS = 251  # of the 8-25-1 network that the large tables train


def simulated(rows: int, device: str = "cpu") -> tuple[Tensor, Tensor]:
    torch.manual_seed(0)
    x = torch.randn(rows, 8, dtype=torch.float64)
    y = (x[:, :4].sin() * x[:, 4:]).sum(1, keepdim=True) / 2 + 0.1 * torch.randn(rows, 1)
    return x.to(device), y.to(device)


def training(
    rows: int, units: int, members: int, epochs: int, device: str = "cpu"
) -> Callable[[], float]:
    """Work that trains the same networks each time, and returns its seconds."""
    x, y = simulated(rows, device)
    networks = [network(x, (units,), seed) for seed in range(members)]
    annlab.fit_least_squares(deepcopy(networks[:2]), x[:5000], y[:5000], 2)
    return lambda: timed(annlab.fit_least_squares, deepcopy(networks), x, y, epochs, 1e-12)[0]


def engine(rows: int, units: int, members: int, epochs: int, device: str) -> Callable[[], float]:
    """The same for weights that are one tensor, as those of `annlab train` are."""
    x, y = simulated(rows, device)
    networks = [n for seed in range(members) if (n := recognise(network(x, (units,), seed)))]
    start = networks[0].architecture, read_weights(networks)

    def work() -> float:
        with own_threads(), one_thread(x.is_cuda):
            return timed(train_population, *start, x, y, Stopping(epochs, goal=1e-12))[0]

    return work


def best_of(work: Callable[[], float], threads: int, times: int = 3) -> float:
    return min(with_threads(threads, work)[1] for _ in range(times))


def epoch() -> None:
    """An epoch, against its triangular J'J at the measured rates of float64 and float32."""
    bounds = {}
    for dtype in (torch.float64, torch.float32):
        block = torch.randn(1, WEIGHTS, 4000, dtype=dtype)
        bounds[dtype] = min(with_threads(1, gram_of, block)[0] for _ in range(20)) / 4000 / CORES
    for rows in (10_000, 100_000, 1_000_000):
        seconds = best_of(training(rows, 25, 1, 10), CORES, 2) / 10
        ratios = ", ".join(
            f"{seconds / rows / bound:.2f}x J'J in {t}" for t, bound in bounds.items()
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{rows:>9,} rows: {1e6 * seconds / rows:.2f} us a row, {ratios}, peak {peak:.2f} GB")


def cores() -> None:
    """A population on one core, on all, and on all while another program keeps one busy."""
    for rows, members in ((59, 512), (721, 16)):
        work = training(rows, 19, members, 30)
        one, every = best_of(work, 1), best_of(work, CORES)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
            try:
                busy = best_of(work, CORES)
            finally:
                other.kill()
        print(
            f"{members} networks on {rows} rows: {one:.2f} s on one core; {one / every:.2f}x on "
            f"{CORES}; {one / busy:.2f}x with one of them busy"
        )


def gpu() -> None:
    """Against two of this machine's cores, and torch-levenberg-marquardt on the same GPU."""
    print(torch.cuda.get_device_name())
    for rows, units, members, epochs in ((59, 19, 4096, 30), (1_000_000, 25, 1, 20)):
        ours = best_of(training(rows, units, members, epochs, "cuda"), 2)
        on_cpu = best_of(training(rows, units, members, epochs), 2, 1)
        bare = {d: best_of(engine(rows, units, members, epochs, d), 2) for d in ("cpu", "cuda")}
        x, y = simulated(rows, "cuda")
        runs = [timed(torch_lm, network(x, (units,), s), x, y, epochs, 1e-12)[0] for s in range(6)]
        peer = sum(runs[1:]) / 5 * members
        print(
            f"{members:,} networks on {rows:,} rows, up to {epochs} epochs: {ours:.3f} s; "
            f"{on_cpu / ours:.1f}x two cores; {peer / ours:.1f}x the peer; "
            f"{bare['cpu'] / bare['cuda']:.1f}x two cores without reading and writing modules"
        )


if __name__ == "__main__":
    studies = {"epoch": epoch, "cores": cores} | ({"gpu": gpu} if torch.cuda.is_available() else {})
    for name in sys.argv[1:] or studies:
        print(studies[name].__doc__)
        studies[name]()
