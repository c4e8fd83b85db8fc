from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from annlab.constraints.domain import Domain
from annlab.data.encoding import Encoding
from annlab.data.frames import dataset_from_frames
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.model.scaling import Scaling
from annlab.nn.architecture import Architecture
from annlab.nn.mlp import MLP
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings, SplitSettings
from annlab.validation.train import train_run


def plain(count):
    return Scaling(np.zeros(count), np.zeros(count), np.ones(count))


def network(x, layers, targets=("y",)):
    """A bare model of one tanh network, from matrices (inputs, units) with no biases."""
    sizes = (len(layers[0]), *(layer.shape[1] for layer in layers))
    shape = Architecture(sizes, ("tanh",) * (len(layers) - 1) + ("linear",))
    weights = np.concatenate([np.pad(layer, ((0, 1), (0, 0))).ravel() for layer in layers])
    outputs = tuple(range(len(targets)))
    ensemble = Ensemble(
        MLP.of(shape), weights[None], plain(sizes[0]), plain(sizes[-1]), outputs, np.ones(1)
    )
    return Model(Encoding.of(x), targets, [ensemble], np.tile([[-np.inf], [np.inf]], len(targets)))


@dataclass(frozen=True)
class Formula(Model):
    function: object = None

    def forward(self, features):
        return self.function(features.T)[:, None] + 0 * features[:, :1]


def formula(x, function):
    """A model that is exactly `function` of the features (features, rows), with x's domain."""
    features = Encoding.of(x).encode(x)
    bare = network(x, [np.ones((features.shape[1], 1))])
    return Formula(
        **vars(replace(bare, domain=Domain.of(features, bare.encoding))), function=function
    )


def uniform(rows, names, seed=0):
    values = np.random.default_rng(seed).uniform(-1, 1, (rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def train(x, y, seed=0, split="kfold", **model):
    settings = Settings(
        model=ModelSettings(**{"hidden": 5, "members": 2} | model),
        optimizer=OptimizerSettings(max_epochs=30),
        split=SplitSettings(name=split),
        seed=seed,
    )
    return train_run(dataset_from_frames(x, pd.DataFrame(y)), settings)


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(network=network, formula=formula, uniform=uniform, train=train)


@pytest.fixture(scope="session")
def fitted():
    """Two targets, two layers, a skewed input and a category."""
    random = np.random.default_rng(1)
    x = uniform(60, "ab").assign(dose=random.lognormal(0, 1.2, 60))
    x["kind"] = random.choice(["p", "q", "r"], 60)
    y = 3 * x.a * x.b + np.log(x.dose) + (x.kind == "q") + random.normal(0, 0.1, 60)
    return train(x, {"y": y, "z": 5 * x.a - x.b**2 + random.normal(0, 0.1, 60)}, hidden=[4, 3])


@pytest.fixture(scope="session")
def blends():
    """Three fractions with some pure rows, two proportional doses, and a free temperature."""
    random = np.random.default_rng(2)
    fractions = np.vstack([np.eye(3), random.dirichlet(np.ones(3), 37)])
    dose = random.uniform(1, 5, 40)
    x = pd.DataFrame(fractions, columns=["pp", "ps", "pe"])
    return x.assign(iron=dose, acid=20 * dose, heat=random.uniform(0, 1, 40))


@pytest.fixture
def watched(blends):
    """A model of the blends, and the list of all features that it has been asked about."""
    seen = []

    def function(x):
        seen.append(x.detach().numpy().T)
        return 4 * x[0] + x[1] + x[3] + 0.1 * x[4] + torch.sin(x[5])

    return formula(blends, function), seen
