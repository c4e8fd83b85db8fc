"""A fitted average is made to keep the declared directions everywhere.

What falls is removed by the least change to every member's last layer, in which the average is
linear. That is a quadratic programme, whose constraints are added as a search finds them (Kelley,
1960). A few networks alone leave it too little room, so those first train on against hinges.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from annlab.fitting.pairs import Pairs, Sampler
from annlab.fitting.population import Population
from annlab.fitting.selection import Selection
from annlab.nn.mlp import MLP
from annlab.optim.hinges import Falls

POOL = 1000  # pairs that the hinges are chosen from
# Slopes are in the target's range over the input's. No fall that is less steep can add up to 0.1%.
TOLERANCE = 1e-3
FEW = 8  # networks, under which they are hinged
SEARCH = {"saved": (8000, 80, 4), "scorer": (400, 2, 1)}  # pairs a round, rounds, and clean ones
MOST_WORK = 4 * 10**6  # pairs x the model's width, in a round
ROWS = 3  # a change at the training rows costs this many times one at the probes
RIDGE = 1e-5  # on the last layers' changes, for the terms that no probe reaches
CUTS = 150  # the most constraints that a round adds


class Monotone:
    """For one selection that has been settled, and of whose targets some have a direction."""

    def __init__(self, selection: Selection) -> None:
        self.selection, task = selection, selection.task
        self.model = task.model(selection.untrained)
        self.sampler = Sampler(self.model, selection.directions, task.rows.features, task.seed)
        self.spans = np.nanmax(task.rows.y, axis=0) - np.nanmin(task.rows.y, axis=0)

    def set_hinges(self) -> None:
        """Tell each network that has weight how its outputs make a fall, in its scaled units."""
        kept = [each for each, _ in self.selection.kept]
        networks = all(isinstance(each.family, MLP) for each in kept)
        if not networks or sum(len(each.members) for each in kept) >= FEW:
            return
        pairs, targets = self.sampler.anywhere(POOL), self.selection.targets
        inputs = self.model.expand(torch.from_numpy(pairs.rows))
        bases, gates = (
            each[:, targets].view(2, len(pairs), -1) for each in self.model.gates(inputs)
        )
        own = torch.from_numpy(self._weights(pairs)[..., None] * self._marks(pairs))
        for each in kept:
            offset, scale = map(torch.from_numpy, (each.outputs.offset, each.outputs.scale))
            size = each.members[0].subsets["train"][2].square().mean(0).sqrt()
            offsets = (own * (bases + gates * offset)).sum(0) / scale
            x = each.inputs.apply(inputs).unflatten(0, (2, -1))
            for member in each.members:
                member.falls = Falls(x, own * gates * size, offsets * size)

    def project(self) -> None:
        sampler, kept = self.sampler, self.selection.kept
        count, rounds, needed = SEARCH["scorer" if self.selection.task.scorers else "saved"]
        width = sum(len(each.members) * each.family.width for each, _ in kept)
        enough = min(MOST_WORK // width, 750 * len(self.model.encoding.inputs))
        count = min(count, max(enough, 2000))
        pairs, clean = sampler.anywhere(count), 0
        active, layers, change = pairs[np.arange(0)], list[LastLayers](), torch.zeros(0)
        probes = self.model.expand(torch.from_numpy(pairs.features[0, :POOL]))
        for number in range(rounds):
            slopes, bounded = self._slopes(pairs)
            order = np.argsort(np.where(bounded == 0, np.abs(slopes), bounded))
            falling = order[bounded[order] < -TOLERANCE]
            if (clean := 0 if len(falling) else clean + 1) == needed:
                return
            if len(falling):
                layers = layers or [LastLayers(each, weights, probes) for each, weights in kept]
                # The steepest tend to be neighbours, so half are taken at random.
                rest = sampler.rng.permutation(falling[CUTS // 2 :])
                active += pairs[np.append(falling[: CUTS // 2], rest[: CUTS // 2])]
                rates = self._rates(layers, active)
                margin = TOLERANCE * min(1.2**number, 10)  # spares their neighbours a round
                wanted = torch.from_numpy(margin - self._slopes(active)[0])
                change, binding = _shortest(rates, wanted + (rates @ change if len(change) else 0))
                for layer, part in zip(layers, change.split([each.size for each in layers])):
                    layer.move(part)
                parents, active = active, active[binding | (np.arange(len(active))[::-1] < CUTS)]
            else:
                parents = pairs[order[:CUTS]]
            pairs = sampler.anywhere(count // 2) + sampler.near(parents, count // 2)

    def _weights(self, pairs: Pairs) -> np.ndarray:
        """(2, pairs) that turn two predictions into a fall over the input's whole range."""
        return np.outer([1, -1], 1 / pairs.steps)

    def _marks(self, pairs: Pairs) -> np.ndarray:
        """(pairs, outputs) true for the one that each tests."""
        return self.sampler.targets[pairs.directions, None] == self.selection.targets

    def _slopes(self, pairs: Pairs) -> np.ndarray:
        """(2, pairs) before the predictions are clipped to their bounds, and after."""
        open_ = np.outer([-np.inf, np.inf], np.ones(len(self.spans)))
        model = replace(self.model, ensembles=self.selection.ensembles(), bounds=open_)
        ends, targets = self.sampler.ends(model, pairs), self.sampler.targets[pairs.directions]
        both = np.array([ends, ends.clip(*self.model.bounds[:, targets])])
        return -(both * self._weights(pairs)).sum(axis=1) / self.spans[targets]

    def _rates(self, layers: list["LastLayers"], pairs: Pairs) -> Tensor:
        """(pairs, changes) how each slope grows with the change."""
        targets, inputs = self.selection.targets, self.model.expand(torch.from_numpy(pairs.rows))
        own = -self._weights(pairs)[..., None] * self._marks(pairs) / self.spans[list(targets)]
        factors = torch.from_numpy(own).flatten(0, 1) * self.model.gates(inputs)[1][:, targets]
        return torch.cat([layer.rates(inputs, factors) for layer in layers], 1)


class LastLayers:
    """Of one population's members, in coordinates where a change's cost is its squared length.

    A change costs its mean square at the training rows and at probes all over the box: if the truth
    is monotone, the nearest monotone function is nearer to it. With LL' the matrix of that cost,
    and w a member's ensemble weight, the coordinates are sqrt(w) L' times the change.
    """

    def __init__(self, population: Population, weights: np.ndarray, probes: Tensor) -> None:
        self.population, self.start = population, population.weights
        self.roots = torch.from_numpy(weights).sqrt()[:, None, None]
        x = population.members[0].subsets["train"][0]
        seen, far = map(self._terms, (x[:: len(x) // POOL + 1], population.inputs.apply(probes)))
        self.shape = torch.Size([len(seen), population.family.outputs, seen.shape[2]])
        cost = ROWS * seen.mT @ seen / seen.shape[1] + far.mT @ far / far.shape[1]
        cost += RIDGE * torch.eye(seen.shape[2])
        self.factors, self.size = torch.linalg.cholesky(cost)[:, None], self.shape.numel()

    def _terms(self, x: Tensor) -> Tensor:
        return pad(self.population.family.terms(self.start, x), (0, 1), value=1)

    def _last(self, weights: Tensor) -> Tensor:
        """A view (members, outputs, terms) of (members, size)."""
        _, outputs, terms = self.shape
        return weights[:, -outputs * terms :].unflatten(1, (terms, outputs)).mT

    def rates(self, inputs: Tensor, factors: Tensor) -> Tensor:
        """(pairs, size) of the average times `factors` (2 x pairs, outputs), summed by pair."""
        each, x = self.population, self.population.inputs.apply(inputs)
        if each.outputs.knee.any():
            values = each.outputs.invert(each.family.evaluate(each.weights, x))
            factors = factors * each.outputs.slope(values)
        else:
            factors = factors[None] * torch.from_numpy(each.outputs.scale)
        terms = self._terms(x).mT[:, None] * factors.mT[:, :, None]
        terms = terms.unflatten(3, (2, -1)).sum(3) * self.roots[..., None]
        return torch.linalg.solve_triangular(self.factors, terms, upper=False).flatten(0, 2).T

    def move(self, change: Tensor) -> None:
        """To this change from the weights at the start."""
        steps = change.view(*self.shape, 1)
        steps = torch.linalg.solve_triangular(self.factors.mT, steps, upper=True)[..., 0]
        weights = self.start.clone()
        self._last(weights).add_(steps / self.roots)
        for member, own in zip(self.population.members, weights.numpy()):
            member.weights = own


def _shortest(rates: Tensor, wanted: Tensor) -> tuple[Tensor, np.ndarray]:
    """The shortest u with rates @ u >= wanted, through its dual, and the rows that bind."""
    from scipy.optimize import nnls

    sizes = rates.norm(dim=1).clamp_min(1e-12)
    rates, wanted = rates / sizes[:, None], wanted / sizes
    root = torch.linalg.cholesky(rates @ rates.T + 1e-10 * torch.eye(len(rates)), upper=True)
    right = torch.linalg.solve_triangular(root.T, wanted[:, None], upper=False)[:, 0]
    multipliers = nnls(root.numpy(), right.numpy(), maxiter=30 * len(rates))[0]
    return rates.T @ torch.from_numpy(multipliers), multipliers > 0
