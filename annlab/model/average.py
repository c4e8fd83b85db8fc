"""A weighted average of members, and how sure it is, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from annlab.constraints.completion import nearest_completion
from annlab.constraints.domain import Domain
from annlab.constraints.knowledge import Direction, KnownValue, base_and_gate
from annlab.data.encoding import Encoding
from annlab.model.blanks import blank_variances
from annlab.model.calibration import Calibration
from annlab.model.description import described
from annlab.model.ensemble import Ensemble
from annlab.model.expansion import Expansion
from annlab.model.outlier import Outlier
from annlab.nn.family import Family
from annlab.optim.cores import own_threads, spread

BLOCK_ENTRIES = 2**18  # activations of an ensemble that exist at a time
CLOSING = 0.1  # the gate at which the noise about a known value has mostly closed


@dataclass(frozen=True)
class Average:
    """Its methods take features (rows, features) from `encoding.encode`, in the user's units.

    Those on tensors can be differentiated with respect to the features.
    """

    encoding: Encoding
    targets: tuple[str, ...]
    ensembles: list[Ensemble]
    bounds: np.ndarray  # (2, targets) lowest and highest prediction; may be infinite
    domain: Domain | None = None
    calibration: Calibration | None = None  # without it there are no intervals
    simulated: bool = False
    scaled: bool = True  # false for imported weights that came without their scaling
    outliers: tuple[Outlier, ...] = ()
    target_units: dict[str, str] = field(default_factory=dict)  # as in `Input.unit`
    expansion: Expansion = field(default_factory=Expansion)
    blank_weights: np.ndarray | None = None  # (features, targets) on `blank_variances`; else 1
    unmeasured: np.ndarray | None = None  # (rows, features) of failed and pending experiments
    known: tuple[KnownValue, ...] = ()
    directions: tuple[Direction, ...] = ()  # that the ensembles were made to keep

    @property
    def has_moments(self) -> bool:
        """Whether it knows how sure it is, which an imported model does not."""
        return all(ensemble.draws is not None for ensemble in self.ensembles)

    @property
    def expanded(self) -> Encoding:
        """The inputs of the ensembles."""
        return self.expansion.inputs(self.encoding)

    def expand(self, features: Tensor) -> Tensor:
        """(rows, features) -> (rows, inputs), which is what an ensemble takes."""
        return self.expansion.apply(features, self.encoding)

    def filled(self, features: np.ndarray, *meanings: str) -> np.ndarray:
        """The features with an estimate in each blank, or in those that have these meanings."""
        filled = self.expansion.filling.filled(features) if self.expansion.filling else features
        chosen = self.encoding.with_blanks(*meanings) if meanings else True
        return np.where(chosen, filled, features)

    def in_domain(self, features: np.ndarray) -> np.ndarray:
        """(rows,) whether each is in the domain, or would be for some values of its blanks."""
        assert self.domain is not None
        completed = nearest_completion(self.domain, features, self.encoding.gaps(features))
        return self.domain.contains(completed) & ~self.encoding.needless(features)

    def forward(self, features: Tensor) -> Tensor:
        """(rows, targets)"""
        inputs = self.expand(features)
        mean = self._average([e.forward(inputs) for e in self.ensembles])
        return self._bounded(torch.addcmul(*self.gates(inputs), mean) if self.known else mean)

    def gates(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The prediction is base + gate * the ensembles' average. Each is (rows, targets)."""
        bases = inputs.new_zeros((len(inputs), len(self.targets)))
        gates = torch.ones_like(bases)
        for place, target in enumerate(self.targets):
            if known := [each for each in self.known if each.target == target]:
                columns = self.expanded.columns(inputs)
                bases[:, place], gates[:, place] = (f.value(columns) for f in base_and_gate(known))
        return bases, gates

    def moments(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The prediction, the variance of its own error, and the variance of a measurement.

        The second is the networks' spread plus Laplace's approximation; it grows away from the
        data. The third grows with what a row lacks. Each is (rows, targets), and the variances are
        not yet calibrated.
        """
        inputs = self.expand(features)
        values, changes = zip(*(e.linearised(inputs) for e in self.ensembles))
        mean = self._average(list(values))
        epistemics, noises = [], []
        for ensemble, value, change in zip(self.ensembles, values, changes):
            epistemics.append((value - mean[:, ensemble.targets]) ** 2 + change.square().mean(1))
            noises.append((ensemble.outputs.slope(value) * value.new_tensor(ensemble.noise)) ** 2)
        bases, gates = self.gates(inputs)
        noise = self._average(noises) * ((gates / CLOSING).tanh() ** 2 if self.known else 1)
        if self.expansion.filling:
            rows, places, added = self.blank_variances(features.detach().numpy())
            added *= 1 if self.blank_weights is None else self.blank_weights[places]
            noise = noise.index_add(0, torch.tensor(rows), noise.new_tensor(added))
        return self._bounded(bases + gates * mean), gates**2 * self._average(epistemics), noise

    def blank_variances(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert self.expansion.filling is not None
        return blank_variances(self.forward, self.expansion.filling, self.encoding, features)

    def errors(self, features: Tensor) -> Tensor:
        """(rows, targets, draws) how the predictions may be wrong together.

        Over the draws, products sum to a covariance, and squares to the second of the `moments`.
        """
        inputs, parts = self.expand(features), []
        values, changes = zip(*(e.linearised(inputs) for e in self.ensembles))
        mean = self._average(list(values))
        for ensemble, value, change in zip(self.ensembles, values, changes):
            apart = (value - mean[:, ensemble.targets]).unsqueeze(1)
            own = torch.cat([apart, change / change.shape[1] ** 0.5], dim=1)
            weights = own.new_tensor(ensemble.ensemble_weights).view(-1, 1, 1, 1)
            own = (own * weights.sqrt()).flatten(0, 1)
            parts.append(own.new_zeros((*own.shape[:2], len(self.targets))))
            parts[-1][:, :, ensemble.targets] = own
        return (torch.cat(parts) * self.gates(inputs)[1]).permute(1, 2, 0)

    def band(
        self, features: Tensor, level: float = 0.95, labels: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The prediction, and the ends of the interval for a new measurement (NaN if unknown)."""
        if self.calibration is None:
            mean = self.forward(features)
            return mean, torch.full_like(mean, torch.nan), torch.full_like(mean, torch.nan)
        mean, epistemic, noise = self.moments(features)
        multipliers = self.calibration.multipliers(features, mean, level, labels)
        half = multipliers * (epistemic + noise).sqrt()
        lower, upper = self._bounded(mean - half), self._bounded(mean + half)
        for outlier in self.outliers:
            own = torch.tensor([name == outlier.target for name in self.targets])
            near = (outlier.depth(features) > 0)[:, None] & own
            lower = torch.where(near, lower.clamp_max(outlier.measured), lower)
            upper = torch.where(near, upper.clamp_min(outlier.measured), upper)
        return mean, lower, upper

    def evaluate(self, features: np.ndarray) -> np.ndarray:
        """`forward` for any number of rows."""
        (found,) = self.in_blocks(lambda at: [self.forward(torch.tensor(features[at]))], features)
        return found

    def interval(
        self, features: np.ndarray, level: float = 0.95, labels: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """`band` for any number of rows. `labels` name each row's experiment."""

        def work(rows: slice) -> tuple[Tensor, ...]:
            return self.band(
                torch.tensor(features[rows]), level, None if labels is None else labels[rows]
            )

        return self.in_blocks(work, features)

    def deviations(self, features: np.ndarray) -> list[np.ndarray]:
        """The prediction, and a new measurement's deviation from it before calibration."""

        def work(rows: slice) -> tuple[Tensor, Tensor]:
            mean, epistemic, noise = self.moments(torch.tensor(features[rows]))
            return mean, (epistemic + noise).sqrt()

        return self.in_blocks(work, features)

    def in_blocks(self, work: Callable[[slice], Any], features: np.ndarray) -> list[np.ndarray]:
        """The tensors that `work` returns for some rows, for all, on all cores."""
        widest = max(len(e.weights) * e.family.width for e in self.ensembles)
        length = max(BLOCK_ENTRIES // widest, 64)
        blocks = [slice(start, start + length) for start in range(0, len(features) or 1, length)]
        with own_threads():
            return [torch.cat(parts).numpy() for parts in zip(*spread(work, blocks))]

    def _average(self, values: list[Tensor]) -> Tensor:
        """Each ensemble's (members, rows, outputs) -> (rows, targets), by the ensemble weights."""
        total = values[0].new_zeros((values[0].shape[1], len(self.targets)))
        for ensemble, value in zip(self.ensembles, values):
            weighted = torch.tensordot(value.new_tensor(ensemble.ensemble_weights), value, 1)
            total = total.index_add(1, torch.tensor(ensemble.targets), weighted)
        return total

    def _bounded(self, values: Tensor) -> Tensor:
        return values.clamp(*values.new_tensor(self.bounds))

    def part(self, family: type[Family]) -> Self:
        """The average of this family's members alone, for the targets that have any."""
        totals = self.weight_of(family)
        parts = [
            replace(e, ensemble_weights=e.ensemble_weights / totals[e.targets[0]])
            for e in self.ensembles
            if isinstance(e.family, family)
        ]
        return replace(self, ensembles=parts)

    def weight_of(self, family: type[Family]) -> np.ndarray:
        """(targets,) the ensemble weight that this family's members have together."""
        totals = np.zeros(len(self.targets))
        for each in self.ensembles:
            if isinstance(each.family, family):
                totals[list(each.targets)] += each.ensemble_weights.sum()
        return totals

    @property
    def families(self) -> list[type[Family]]:
        return list(dict.fromkeys(type(ensemble.family) for ensemble in self.ensembles))

    def describe(self) -> str:
        return described(self.ensembles)
