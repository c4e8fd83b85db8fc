"""A plain `nn.Sequential` of linear layers and activations is an MLP of ours."""

import torch
from torch import Tensor, nn

from annlab.nn.mlp import Architecture

NAMES: dict[type, str] = {nn.Tanh: "tanh", nn.Sigmoid: "sigmoid", nn.ReLU: "relu"}
CLIPS = {(0.0, 1.0): "satlin", (-1.0, 1.0): "satlins"}


def architecture_of(module: nn.Module) -> Architecture | None:
    """None for anything else: a subclass, hooks, or weights that are frozen, tied or missing."""
    if type(module) is not nn.Sequential or _hooked(module):
        return None
    layers: list[nn.Linear] = []
    activations: list[str] = []
    for part in module:
        name = (
            CLIPS.get((part.min_val, part.max_val))
            if type(part) is nn.Hardtanh
            else NAMES.get(type(part))
        )
        if _hooked(part):
            return None
        if type(part) is nn.Linear and part.bias is not None:
            layers.append(part)
            activations.append("linear")
        elif name and activations[-1:] == ["linear"]:
            activations[-1] = name
        elif type(part) is not nn.Identity:
            return None
    free = {id(p) for layer in layers for p in (layer.weight, layer.bias) if p.requires_grad}
    if not layers or len(free) != 2 * len(layers):
        return None
    return Architecture(
        (layers[0].in_features, *(a.out_features for a in layers)), tuple(activations)
    )


def _hooked(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)


def _layers(modules: list[nn.Module]) -> list[tuple[nn.Linear, ...]]:
    """For each layer, every module's."""
    return list(zip(*([p for p in m.children() if isinstance(p, nn.Linear)] for m in modules)))


@torch.no_grad()
def read_weights(modules: list[nn.Module]) -> Tensor:
    """(members, size), in float64."""
    parts = []
    for layers in _layers(modules):
        parts.append(torch.stack([layer.weight for layer in layers]).mT.flatten(1))
        parts.append(torch.stack([layer.bias for layer in layers]))
    return torch.cat(parts, 1).double()


@torch.no_grad()
def write_weights(modules: list[nn.Module], architecture: Architecture, weights: Tensor) -> None:
    for layers, values in zip(_layers(modules), architecture.layers(weights)):
        for layer, weight, bias in zip(layers, values[:, :-1].mT, values[:, -1]):
            layer.weight.copy_(weight)
            layer.bias.copy_(bias)
