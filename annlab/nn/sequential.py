"""A plain `nn.Sequential` of linear layers and activations is an MLP of ours.

With thousands of small modules, walking them costs more than training them. So each is walked once.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from annlab.nn.architecture import Architecture

NAMES: dict[type, str] = {nn.Tanh: "tanh", nn.Sigmoid: "sigmoid", nn.ReLU: "relu"}
CLIPS = {(0.0, 1.0): "satlin", (-1.0, 1.0): "satlins"}

_architecture = cache(Architecture)


class Recognised(NamedTuple):
    architecture: Architecture
    parameters: list[Tensor]  # each layer's weight, then its bias


def recognise(module: nn.Module) -> Recognised | None:
    """None for anything else: a subclass, hooks, or weights that are frozen, tied or missing."""
    if type(module) is not nn.Sequential or module._forward_hooks or module._forward_pre_hooks:
        return None
    parameters: list = []
    activations: list[str] = []
    for part in module._modules.values():
        if part._forward_hooks or part._forward_pre_hooks:
            return None
        if type(part) is nn.Linear:
            parameters += part._parameters.get("weight"), part._parameters.get("bias")
            activations.append("linear")
        elif activations[-1:] == ["linear"] and (name := _activation(part)):
            activations[-1] = name
        elif type(part) is not nn.Identity:
            return None
    free = {id(p) for p in parameters if p is not None and p.requires_grad}
    if not parameters or len(free) < len(parameters):
        return None
    sizes = (parameters[0].shape[1], *(bias.shape[0] for bias in parameters[1::2]))
    return Recognised(_architecture(sizes, tuple(activations)), parameters)


def _activation(part: nn.Module) -> str | None:
    if type(part) is nn.Hardtanh:
        return CLIPS.get((part.min_val, part.max_val))
    return NAMES.get(type(part))


@torch.no_grad()
def read_weights(networks: list[Recognised]) -> Tensor:
    """(members, size), in float64, of networks that have one architecture and precision."""
    joined = [torch.cat(same) for same in zip(*(network.parameters for network in networks))]
    stacks = [each.unflatten(0, (len(networks), -1)) for each in joined]
    return torch.cat([s.mT.flatten(1) if s.ndim == 3 else s for s in stacks], 1).double()


@torch.no_grad()
def write_weights(networks: list[Recognised], weights: Tensor) -> None:
    layers = networks[0].architecture.layers(weights)
    stacks = [part for layer in layers for part in (layer[:, :-1].mT, layer[:, -1])]
    for same, stack in zip(zip(*(network.parameters for network in networks)), stacks):
        sizes = [stack.shape[1]] * len(same)
        torch.split_with_sizes_copy(stack.flatten(0, 1).to(same[0]).contiguous(), sizes, out=same)
