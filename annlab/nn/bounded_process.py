"""A Gaussian process that levels off beyond the data, as a forest of trees does, but smoothly.

Each input becomes a few tanh ramps, placed at its quantiles, and the kernels measure distance in
those. So a far row looks like the nearest ones that were seen, and crowded values are told apart.
With no trend to carry it away, it errs differently from the other families on a new experiment.
"""

import numpy as np
import torch
from torch import Tensor

from annlab.nn.family import Layers, Training
from annlab.nn.gaussian_process import GaussianProcess, Sizes, matern_kernel

RAMPS = 3  # for each input, at most
WIDTH = 0.75  # of a ramp, in scaled units, besides half of the stretch that it stands for


class BoundedProcess(GaussianProcess):
    title = "bounded Gaussian process"
    details = ", with two Matérn 5/2 kernels on three tanh ramps of each input"
    warps = ("all",)
    prior_weights = (0.5, 1.3)
    sources: Tensor  # (ramps,) their inputs
    middles: Tensor
    widths: Tensor
    heights: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        for name in ("sources", "middles", "widths", "heights"):
            self.register_buffer(name, torch.zeros(0))

    def prepare(self, rows: Training) -> None:
        levels = [column.unique() for column in rows.x.T]
        shares = (torch.linspace(0, 1, min(len(each), RAMPS + 1)).double() for each in levels)
        ends = [each.quantile(share) for each, share in zip(levels, shares)]
        self.sources = torch.cat([torch.full((len(e) - 1,), i) for i, e in enumerate(ends)])
        self.middles = torch.cat([(each[1:] + each[:-1]) / 2 for each in ends])
        self.widths = WIDTH + torch.cat([each.diff() for each in ends]) / 2
        # An input's ramps vary as much as it does, so that lengths keep their meaning.
        variances = self._ramps(rows.x).var(0)
        totals = variances.new_zeros(self.inputs).index_add(0, self.sources, variances)
        self.heights = (rows.x.var(0) / totals)[self.sources].sqrt()
        super().prepare(rows._replace(numeric=np.zeros(self.inputs, bool)))

    def _ramps(self, x: Tensor) -> Tensor:
        return torch.tanh((x[:, self.sources] - self.middles) / self.widths)

    def _stretches(self, sizes: Sizes) -> list[tuple[Tensor, Tensor]]:
        """Each kernel's factors on the ramps, and its variance."""
        return [(self.heights / each[self.sources], var) for each, var in self._scales(sizes)]

    def _kernel(self, sizes: Sizes, a: Tensor, b: Tensor) -> Tensor:
        return matern_kernel(self._ramps(a), self._ramps(b), self._stretches(sizes))

    def _terms(self, sizes: Sizes, x: Tensor, trend: Tensor) -> Tensor:
        return x[:, :0]

    def layers(self, weights: Tensor) -> Layers:
        """|z - c|^2 is linear in z and |z|^2, and those are linear in z^2 and (z + 1)^2."""
        radial, _, constants = self._parts(weights)
        picks = torch.eye(self.inputs, dtype=weights.dtype)[:, self.sources]
        eye, centres = torch.eye(len(self.sources), dtype=weights.dtype), self._ramps(self.centres)
        stretches, variances = map(torch.stack, zip(*self._stretches(self.sizes)))
        metrics = 5 * stretches.square()  # (kernels, ramps)
        pulls = (metrics[:, None] * centres).flatten(0, 1).T  # (ramps, kernels x centres)
        own = torch.eye(len(metrics)).to(eye).repeat_interleave(len(centres), 1)
        sums = torch.cat([torch.cat([-eye, metrics.T], 1), torch.cat([eye, 0 * metrics.T], 1)])
        return [
            (picks / self.widths, -self.middles / self.widths, "tanh"),
            (torch.cat([eye, eye], 1), torch.cat([0 * eye.diag(), eye.diag()]), "square"),
            (sums, torch.cat([-eye.diag(), 0 * variances]), "linear"),  # 2z, and each |z|^2
            (
                torch.cat([-pulls, own]),
                (pulls * centres.T.repeat(1, len(metrics))).sum(0),
                "matern",
            ),
            (torch.cat([variance * radial for variance in variances]), constants, "linear"),
        ]
