import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def start_app():
    """Starts `annlab app` in a folder, on a free port of loopback."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")

    @contextmanager
    def started(folder):
        words = [sys.executable, "-m", "annlab", "app", "browser=false", f"folder={folder}"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = process.stdout.readline().split()[-1]
                yield SimpleNamespace(address=address, folder=Path(folder), process=process)
            finally:
                process.terminate()

    return started


@pytest.fixture(scope="session")
def app(start_app, tmp_path_factory):
    with start_app(tmp_path_factory.mktemp("my lab")) as running:
        yield running


@pytest.fixture(scope="session")
def trials():
    """Simulated. The removal peaks at a pH of 6."""
    random = np.random.default_rng(0)
    ph, dose = random.uniform([3, 0.5], [9, 2.5], (30, 2)).round(2).T
    removal = 60 - 3 * (ph - 6) ** 2 + 10 * dose + random.normal(0, 0.5, 30)
    columns = {"Run": range(1, 31), "pH": ph, "Dose (g/L)": dose, "Removal (%)": removal.round(1)}
    return pd.DataFrame(columns)
