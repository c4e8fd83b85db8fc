"""Running out of memory gets a sentence, whichever library notices it."""

import numpy as np
import pytest
import torch

from annlab.cli.main import main
from annlab.report.failures import Failures


@pytest.mark.parametrize("allocate", [np.empty, torch.empty])
def test_a_failed_allocation_is_said_plainly(allocate, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("annlab.validation.train.fit", lambda *_: allocate(2**57))
    assert main(["train", "dataset=pet_concrete"]) == 1
    said = capsys.readouterr().err
    assert "Error: The computer ran out of memory." in said
    assert "Traceback" not in said
    failures = Failures()
    failures.attempt("A figure", allocate, 2**57)
    assert failures == ["A figure could not be made (the computer ran out of memory)."]


def test_another_failure_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr("annlab.cli.main._dispatch", lambda: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError):
        main([])
