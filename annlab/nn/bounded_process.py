"""A Gaussian process that levels off beyond the data, as a forest of trees does, but smoothly.

Each input becomes a few tanh ramps, placed at its quantiles, and the kernels measure distance in
those. So a far row looks like the nearest ones that were seen, and crowded values are told apart.
With no trend to carry it away, it errs differently from the other families on a new experiment.
"""

import numpy as np
import torch
from torch import Tensor

from annlab.nn.family import Training
from annlab.nn.gaussian_process import GaussianProcess, Sizes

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
        variances = self.points(rows.x).var(0, correction=0)
        totals = variances.new_zeros(self.inputs).index_add(0, self.sources, variances)
        self.heights = (rows.x.var(0, correction=0) / totals)[self.sources].sqrt()
        super().prepare(rows._replace(numeric=np.zeros(self.inputs, bool)))

    def points(self, x: Tensor) -> Tensor:
        return torch.tanh((x[:, self.sources] - self.middles) / self.widths)

    def stretches(self, sizes: Sizes) -> list[tuple[Tensor, Tensor]]:
        return [(self.heights * each[self.sources], var) for each, var in super().stretches(sizes)]

    def _terms(self, sizes: Sizes, x: Tensor, trend: Tensor) -> Tensor:
        return x[:, :0]
