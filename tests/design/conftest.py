"""Small models of simulated tables."""

import numpy as np
import pandas as pd
import pytest

from annlab.data.frames import dataset_from_frames
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings, SplitSettings
from annlab.validation.train import train_run


@pytest.fixture(scope="session")
def fit():
    def fit(x, y, split="holdout", hidden=6, groups="none"):
        settings = Settings(
            model=ModelSettings(hidden=hidden, members=2),
            optimizer=OptimizerSettings(max_epochs=25),
            split=SplitSettings(split),
        )
        dataset = dataset_from_frames(pd.DataFrame(x), pd.DataFrame(y), groups=groups)
        return train_run(dataset, settings).model

    return fit


@pytest.fixture(scope="session")
def mixes(fit):
    """Two numbers, an input with levels and a category; fibre weakens, and cement costs."""
    rng = np.random.default_rng(0)
    fibre, cement = rng.uniform(0, 20, 200), rng.uniform(300, 500, 200)
    age, shape = rng.choice([7, 28, 90], 200), rng.choice(["flat", "hooked", "None"], 200)
    x = {"Fibre (kg)": fibre, "cement": cement, "age": age, "shape": shape}
    strength = cement / 10 - fibre + 5 * (shape == "hooked") - ((age - 45) / 25) ** 2
    y = {"Strength (MPa)": strength, "cost": cement / 5 + fibre + 3 * (shape == "hooked")}
    return fit(x, {name: values + rng.normal(0, 0.7, 200) for name, values in y.items()})


@pytest.fixture(scope="session")
def corner(fit):
    """y = a + b, with no rows where both are high."""
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 300))
    a, b = (values[np.minimum(a, b) < 0.4] for values in (a, b))
    return fit({"a": a, "b": b}, {"y": a + b + rng.normal(0, 0.01, len(a))})
