"""The family and the optimizer that the settings name."""

from pkgutil import resolve_name

from annlab.nn.family import Basis, Family
from annlab.optim.optimizers import DIRECT, Optimizer
from annlab.settings.choices import FAMILIES, OPTIMIZERS
from annlab.settings.training import ModelSettings, Settings


def family_of(settings: Settings) -> type[Family]:
    return family_named(settings.model.name)


def family_named(name: str) -> type[Family]:
    return resolve_name(FAMILIES[name])


def optimizer_of(settings: Settings, family: Family | None = None) -> Optimizer:
    if issubclass(type(family) if family else family_of(settings), Basis):
        return DIRECT
    return resolve_name(OPTIMIZERS[settings.optimizer.name])


def mixes_families(settings: Settings) -> bool:
    """`auto` does, unless the user asks for networks by giving them a shape or a number."""
    keys = "name", "hidden", "activation", "output_activation", "members", "shared"
    unset = all(getattr(settings.model, key) == getattr(ModelSettings, key) for key in keys)
    return unset and not is_plain(settings)


def is_plain(settings: Settings) -> bool:
    """Whether a set number of members is trained without a prior, as MATLAB's fitnet is.

    Then `auto` leaves replicates and outliers as they are.
    """
    replay = settings.split.name == "matlab" and optimizer_of(settings).nguyen_widrow
    return replay or (settings.model.members != "auto" and not optimizer_of(settings).uses_prior)


def merges_replicates(settings: Settings) -> bool:
    choice = settings.model.replicates
    return choice == "mean" or (choice == "auto" and not is_plain(settings))
