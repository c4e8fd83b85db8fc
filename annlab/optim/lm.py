"""Levenberg-Marquardt, for every member at once.

A step v solves (J'J + penalty + damping * M) v = J'r + penalty * w, and tries the weights w - v.
M is the identity, unless a metric gives it. Gauss-Newton, Bayesian regularisation and MATLAB's
trainers are this loop with another damping rule or penalty.

Once the fit is close, geodesic acceleration (Transtrum and Sethna, 2012) bends the step along the
residuals' second derivative, for one more evaluation. While residuals are large it does not pay.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from annlab.optim.damping import GainRatio, Tenfold
from annlab.optim.evidence import Evidence, MatlabEvidence
from annlab.optim.levels import LevelSystem, many_levels
from annlab.optim.method import Method, dot, to_host
from annlab.optim.metric import Metric, squared_length
from annlab.optim.problem import Evaluation, Problem
from annlab.optim.shortcuts import Shortcuts
from annlab.optim.systems import System, linearise

CLOSE_FIT = 0.02  # the share of the first error under which steps bend
PROBE = 0.1  # the share of the step over which the second derivative is measured
BEND = 0.75  # the largest correction that is trusted, relative to the step


class LevenbergMarquardt(Method):
    per_member = (
        *Method.per_member,
        "damping",
        "evidence",
        "metric",
        "levels",
        "calm",
        "first_error",
    )

    def __init__(
        self,
        problem: Problem,
        weights: Tensor,
        damping: GainRatio,
        evidence: Evidence | None = None,
        metric: Metric | None = None,
        tolerance: float = 0.0,
        exact: bool = False,
    ) -> None:
        """A member has settled once its objective keeps gaining less than the share `tolerance`.

        An `exact` method takes no shortcuts. A metric needs more residuals than weights, and no
        evidence.
        """
        super().__init__(problem, weights)
        self.damping, self.evidence, self.metric = damping, evidence, metric
        self.tolerance, self.calm, self.steps = tolerance, np.zeros(len(weights), int), 0
        self.shortcuts = Shortcuts()
        self.levels = None if exact or metric else many_levels(problem)
        if not exact and not self.levels:
            self.shortcuts = Shortcuts.open_to(problem.count, weights.shape[1], evidence is None)
        self.evaluation: Evaluation | None = None
        self.system: System | None = None
        system = self.linearised()
        scale = metric.at(weights, system).diagonal(0, 1, 2).sum(1) if metric else weights.shape[1]
        error = dot(system.residuals, system.residuals)
        self.first_error, curvature = to_host(error, (system.curvature() / scale).nan_to_num(0, 0))
        damping.start(curvature, problem.count)

    def __getitem__(self, members: np.ndarray | slice) -> Self:
        part = super().__getitem__(members)
        part.evaluation = part.system = None
        return part

    @property
    def penalty(self) -> Tensor | None:
        return self.evidence.penalty if self.evidence else None

    def _penalised(self, damping: Tensor) -> Tensor:
        return damping + self.evidence.penalty if self.evidence else damping

    def _evaluate(self, weights: Tensor) -> Evaluation:
        return self.problem.evaluate(weights.to(self.shortcuts.network))

    def linearised(self) -> System:
        if self.system is None:
            residuals, jacobian = self.evaluation or self._evaluate(self.weights)
            sample = self.shortcuts.sample(self.steps)
            if self.levels:
                self.system = LevelSystem(residuals, jacobian(), self.levels)
            else:
                self.system = linearise(residuals, jacobian(), self.shortcuts.gram, sample)
            self.evaluation = None
        return self.system

    def observe(self) -> dict[str, np.ndarray]:
        system, count = self.linearised(), self.problem.count
        self.gradient, self.pull, seen = system.gradient, None, {}
        if self.evidence:
            if self.evidence.due(self.steps):
                self.evidence.update(system, self.weights, count, self.moved)
                if isinstance(self.damping, Tenfold) and isinstance(self.evidence, MatlabEvidence):
                    self.damping.unit = self.evidence.noise[:, 0].cpu().numpy()
            self.pull = self.evidence.penalty * self.weights
            self.gradient = self.gradient + self.pull
            seen["effective"] = self.evidence.effective
        error = dot(system.residuals, system.residuals)
        self.objective = error if self.pull is None else error + dot(self.pull, self.weights)
        self.error, slope = to_host(error, dot(self.gradient, self.gradient))
        seen |= {"train": self.error / count, "gradient": 2 * slope**0.5 / count}
        return seen | {"damping": self.damping.shown()}

    def attempt(self) -> None:
        system, weights, rule = self.linearised(), self.weights, self.damping
        damping = torch.from_numpy(rule.value[:, None]).to(weights.device)
        step, predicted = self._step(system, damping)
        trial = weights - step
        evaluation = self._evaluate(trial)
        objective = dot(evaluation[0], evaluation[0])
        if self.evidence:
            objective += dot(self.evidence.penalty * trial, trial)
        before, after, predicted = to_host(self.objective, objective, predicted)
        self.moved = rule.judge(before, after, predicted)
        if self.tolerance:
            self.calm = np.where(predicted < self.tolerance * before, self.calm + 1, 0)
        if self.moved.all():
            self.weights, self.evaluation, self.system = trial, evaluation, None
        elif self.moved.any():
            moved = torch.as_tensor(self.moved[:, None], device=weights.device)
            self.weights, self.system = torch.where(moved, trial, weights), None
        self.steps += 1
        if self.shortcuts.gram == torch.float32 and (self.steps % 3 == 0 or np.isnan(after).any()):
            least = self._penalised(damping)
            safe = self.shortcuts.still_safe(system, weights, step, least, predicted)
            if safe != self.shortcuts:
                self.shortcuts, self.system, self.evaluation = safe, None, None

    def _step(self, system: System, damping: Tensor) -> tuple[Tensor, Tensor]:
        """The step, and the reduction that the linear model predicts."""
        rule = self.damping
        if self.metric:
            damping = self.metric.at(self.weights, system) * damping.to(system.dtype).unsqueeze(2)
        solve = system.solver(self._penalised(damping))
        step = solve(None, self.pull)
        length = squared_length(step, damping)
        predicted = dot(self.gradient, step) + length
        if rule.geodesic and (close := self.error < CLOSE_FIT * self.first_error).any():
            probe = torch.add(self.weights, step, alpha=-PROBE).to(self.shortcuts.network)
            change = self.problem.residuals(probe) - system.residuals
            bend = solve(change.add_(system.jacobian.times(step), alpha=PROBE), None)  # x PROBE^2
            share = (length / squared_length(bend, damping)).sqrt_().mul_(BEND / 2)
            share = share.clamp_max_(PROBE**-2).nan_to_num_(0) * step.new_tensor(close)
            step = torch.addcmul(step, share.unsqueeze(1), bend)
        if rule.length is not None:
            step = step * step.new_tensor(rule.length[:, None])
        return step, predicted

    def stalled(self) -> np.ndarray:
        return self.damping.exhausted()

    def settled(self) -> np.ndarray:
        return self.calm > 4
