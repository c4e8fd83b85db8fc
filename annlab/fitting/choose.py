"""The family and the optimizer that the settings name."""

from pkgutil import resolve_name

from annlab.nn.family import Basis, Family
from annlab.optim.optimizers import DIRECT, Optimizer
from annlab.settings.choices import FAMILIES, OPTIMIZERS
from annlab.settings.training import Settings


def family_of(settings: Settings) -> type[Family]:
    return resolve_name(FAMILIES[settings.model.name])


def optimizer_of(settings: Settings) -> Optimizer:
    if issubclass(family_of(settings), Basis):
        return DIRECT
    return resolve_name(OPTIMIZERS[settings.optimizer.name])
