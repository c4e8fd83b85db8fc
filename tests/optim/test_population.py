import pytest
import torch

from annlab.optim import population


@pytest.mark.parametrize(
    ("cores", "seconds", "device"),
    [(1, 3, "cpu"), (1, 10, "cuda"), (2, 10, "cpu"), (64, 99, "cuda")],
)
def test_auto_takes_the_device_that_finishes_first(monkeypatch, cores, seconds, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(population, "cores", lambda: cores)
    assert population.choose_device("auto", seconds).type == device
