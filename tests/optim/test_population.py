import pytest
import torch

from annlab.nn.architecture import Architecture
from annlab.optim import population
from annlab.settings.errors import UserError

GB = 2**30


@pytest.fixture
def gpu(monkeypatch):
    """Stands a GPU of 80 GB in for any real one."""
    ones = torch.ones

    def install(free=80 * GB, kept=0, kernels=True):
        def ones_there(*shape, device, **rest):
            if not kernels:
                raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, ...")
            return ones(*shape, **rest)

        monkeypatch.setattr(torch, "ones", ones_there)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, 80 * GB))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: kept + GB)
        monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: GB)

    return install


@pytest.mark.parametrize(
    ("cores", "seconds", "device"),
    [(1, 3, "cpu"), (1, 10, "cuda"), (2, 10, "cpu"), (64, 99, "cuda")],
)
def test_auto_takes_the_device_that_finishes_first(monkeypatch, gpu, cores, seconds, device):
    gpu()
    monkeypatch.setattr(population, "cores", lambda: cores)
    assert population.choose_device("auto", seconds).type == device


def test_a_gpu_without_kernels_is_passed_over_or_named(gpu):
    gpu(kernels=False)
    assert population.choose_device("auto", 1000).type == "cpu"
    with pytest.raises(UserError, match=r"no kernel image is available\)\. Use device=cpu"):
        population.choose_device("cuda", 1000)


def test_auto_passes_over_a_gpu_that_others_have_filled(gpu):
    gpu(free=GB // 2)
    assert population.choose_device("auto", 1000).type == "cpu"
    assert population.choose_device("cuda", 1000).type == "cuda"


def test_batches_fit_the_free_memory(gpu):
    network = Architecture((8, 20, 1), ("tanh", "linear"))

    def members_at_once(**memory):
        gpu(**memory)
        return population.batch_slices(network, 2000, 1000, torch.device("cuda"), True)[0].stop

    assert members_at_once() == 2000
    assert members_at_once(free=2 * GB) * population.member_bytes(network, 1000) < GB / 2
    assert members_at_once(free=0, kept=2 * GB) == members_at_once(free=2 * GB)
    assert members_at_once(free=0) == 1
