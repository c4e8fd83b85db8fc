"""How many networks train as one batch, and on which device."""

import torch

from annlab.nn.architecture import Architecture
from annlab.optim.cores import cores
from annlab.settings.errors import UserError

CPU_BATCH_BYTES = 2**25  # small enough to stay in cache, large enough to dwarf Python's calls
MOST_BYTES = 2**33
MOST_WEIGHTS = 100_000
GPU_SECONDS = 7.0  # about what starting CUDA and feeding it take; the cores may be done by then
GPU_BYTES = 2**31  # free, for `auto`: a chunk of one Jacobian may take half of it
MOST_CORES = 4  # beyond so many, threads mostly wait for Python


def epoch_seconds(size: int, residuals: int) -> float:
    """About how long one network's epoch takes on one core: forming J, J'J, and its factor."""
    side = min(size, residuals)
    return 8e-5 + residuals * size * (2.5e-9 + side / 6e10) + side**3 / 3.6e10


def member_bytes(architecture: Architecture, residuals: int) -> int:
    """The memory that one network takes while it trains, apart from a chunk of its Jacobian."""
    system = min(residuals, architecture.size) ** 2
    return 8 * (4 * system + 4 * residuals * sum(architecture.sizes) + 16 * architecture.size)


def check_memory(architecture: Architecture, residuals: int, members: int) -> None:
    jacobians = 24 * min(residuals, 2 * architecture.size) * architecture.size
    needed = member_bytes(architecture, residuals) + jacobians + 64 * members * architecture.size
    if architecture.size > MOST_WEIGHTS:
        raise UserError(
            f"A {architecture} network has {architecture.size:,} weights, and the limit is "
            f"{MOST_WEIGHTS:,}. Choose fewer units with model.hidden."
        )
    if needed > MOST_BYTES:
        raise UserError(
            f"A {architecture} network has {architecture.size:,} weights. Training {members:,} on "
            f"{residuals:,} values would need {needed / 2**30:,.0f} GB, and the limit is "
            f"{MOST_BYTES // 2**30}. Choose fewer with model.hidden or model.members."
        )


def batch_slices(
    architecture: Architecture, members: int, residuals: int, device: torch.device, alone: bool
) -> list[slice]:
    """A population that is `alone`, with no other to share the cores, is cut into an even number.

    The cuts do not depend on the number of cores, so that neither do the results.
    """
    each = member_bytes(architecture, residuals)
    if residuals >= architecture.size:
        each += min(4 * residuals * architecture.size, 2**30)
    room = max(_free_bytes(device) // 4, 1) if device.type == "cuda" else CPU_BATCH_BYTES
    batches = -(-members * each // room)
    if alone and device.type == "cpu" and members * each > room // 8:
        batches += batches % 2
    length = -(-members // batches)
    return [slice(start, start + length) for start in range(0, members, length)]


def choose_device(name: str, seconds: float) -> torch.device:
    """For work that would take one core so many seconds."""
    gpu = torch.device("cuda")
    if name == "auto":
        pays = seconds / min(cores(), MOST_CORES) > GPU_SECONDS
        name = "cuda" if pays and not _gpu_fault() and _free_bytes(gpu) >= GPU_BYTES else "cpu"
    elif name == "cuda" and (fault := _gpu_fault()):
        raise UserError(
            f"device=cuda was asked for, but {fault}. Use device=cpu, or install a CUDA build of "
            "PyTorch that serves this GPU."
        )
    return torch.device(name)


def _gpu_fault() -> str | None:
    """PyTorch also calls a GPU available that it has no kernels for, so one is tried."""
    if not torch.cuda.is_available():
        return "PyTorch sees no GPU"
    try:
        one = torch.ones(2, 2, dtype=torch.float64, device="cuda")
        (one @ one).sum().item()
    except RuntimeError as error:
        return f"PyTorch cannot compute on the GPU ({str(error).strip().splitlines()[0]})"
    return None


def _free_bytes(gpu: torch.device) -> int:
    """What no program holds, and what PyTorch holds here for reuse."""
    kept = torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)
    return torch.cuda.mem_get_info(gpu)[0] + kept
