"""A user's own torch module, as a family."""

import sys
from pkgutil import resolve_name
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from annlab.nn.family import Family
from annlab.settings.errors import UserError

_calling = Lock()  # `functional_call` changes the module while it runs


class UserModule(Family):
    title = "torch module"

    def __init__(self, inputs: int, outputs: int, _target_: type | str, **options: Any) -> None:
        super().__init__(inputs, outputs, _target_=_target_, **options)
        self.inner = self._built(0)
        self.shapes = {
            name: p.shape for name, p in self.inner.named_parameters() if p.requires_grad
        }
        if not self.shapes:
            raise UserError(f"{_target_} has no parameters that require a gradient.")

    def _built(self, seed: int) -> nn.Module:
        options = dict(self.options)
        target = options.pop("_target_")
        try:
            build = _imported(target) if isinstance(target, str) else target
            with _calling, torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                module = build(inputs=self.inputs, outputs=self.outputs, **options).double().eval()
            found = module(torch.zeros(3, self.inputs, dtype=torch.float64)).numel()
        except Exception as error:  # whatever the user's code raises
            raise UserError(
                f"model._target_={target} failed ({type(error).__name__}: {error}). It must name a "
                "torch.nn.Module class that is built as Class(inputs=, outputs=, ...), and that "
                "maps (rows, inputs) to (rows, outputs)."
            ) from error
        if found != 3 * self.outputs:
            raise UserError(f"{target} gives {found / 3:g} values a row, not {self.outputs}.")
        return module

    @property
    def size(self) -> int:
        return sum(shape.numel() for shape in self.shapes.values())

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """As the class itself draws them."""
        drawn = dict(self._built(int(rng.integers(2**31))).named_parameters())
        return torch.cat([drawn[name].detach().flatten() for name in self.shapes]).numpy()

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        def member(flat: Tensor) -> Tensor:
            parts = flat.split([shape.numel() for shape in self.shapes.values()])
            named = {
                name: part.view(shape) for (name, shape), part in zip(self.shapes.items(), parts)
            }
            return torch.func.functional_call(self.inner, named, (x,)).reshape(len(x), self.outputs)

        with _calling:
            return member(weights[0])[None] if len(weights) == 1 else torch.vmap(member)(weights)


def _imported(name: str) -> Any:
    """From the current folder too, as `python -m` would."""
    if "" not in sys.path:
        sys.path.append("")
    return resolve_name(name)
