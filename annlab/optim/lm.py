"""Levenberg-Marquardt, for every member at once.

A step v solves (J'J + penalty + damping) v = J'r + penalty * w, and tries the weights w - v.
Geodesic acceleration (Transtrum and Sethna, 2012) then bends the step along the residuals' second
derivative, for one more evaluation and no more factorisation. Gauss-Newton, Bayesian
regularisation and MATLAB's trainers are this loop with another damping rule or penalty.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from annlab.optim.damping import GainRatio, Tenfold
from annlab.optim.evidence import Evidence, MatlabEvidence
from annlab.optim.method import Method, dot, to_host
from annlab.optim.problem import Evaluation, Problem
from annlab.optim.systems import Solve, System, linearise

PROBE = 0.1  # the share of the step over which the second derivative is measured
BEND = 0.75  # the largest correction that is trusted, relative to the step
# A float32 J'J serves while the smallest damping, relative to its trace, stays above its rounding.
SINGLE_PRECISION_FLOOR = 1e-9
SINGLE_PRECISION_WORK = 1e6  # residuals x weights^2 under which it saves nothing
# While steps gain more than this share, J'J is estimated from this many residuals for each weight.
SAMPLING_GAIN, SAMPLE_PER_WEIGHT = 5e-4, 12


class LevenbergMarquardt(Method):
    per_member = (*Method.per_member, "damping", "evidence", "units", "calm")

    def __init__(
        self,
        problem: Problem,
        weights: Tensor,
        damping: GainRatio,
        evidence: Evidence | None = None,
        rescale: bool = False,
        tolerance: float = 0.0,
    ) -> None:
        """With `rescale`, each weight is damped by the largest curvature that it has had (Moré).

        A member has settled once its objective keeps gaining less than the share `tolerance`.
        """
        super().__init__(problem, weights)
        self.damping, self.evidence, self.tolerance = damping, evidence, tolerance
        self.units = torch.zeros_like(weights) if rescale else None
        self.calm = np.zeros(len(weights), int)
        self.steps = 0
        self.evaluation: Evaluation | None = None
        self.system: System | None = None
        work = problem.count.max() * weights.shape[1] ** 2
        single = work > SINGLE_PRECISION_WORK and not (damping.exact or rescale)
        self.dtype = torch.float32 if single else torch.float64
        plenty = int(problem.count.min()) // (SAMPLE_PER_WEIGHT * weights.shape[1])
        self.stride = min(plenty, 8) if single and not evidence else 1
        curvature = self.linearised().curvature().nan_to_num(0, 0).cpu().numpy()
        mean = np.full(len(weights), 1e-2) if rescale else curvature / weights.shape[1]
        damping.start(mean, problem.count)

    def __getitem__(self, members: np.ndarray | slice) -> Self:
        part = super().__getitem__(members)
        part.evaluation = part.system = None
        return part

    @property
    def penalty(self) -> Tensor | None:
        return self.evidence.penalty if self.evidence else None

    def linearised(self) -> System:
        if self.system is None:
            residuals, jacobian = self.evaluation or self.problem.evaluate(self.weights)
            sample = slice(self.steps % self.stride, None, self.stride) if self.stride > 1 else None
            self.system = linearise(residuals, jacobian(), self.dtype, sample)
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
        error, slope = to_host(error, dot(self.gradient, self.gradient))
        shown = self.damping.shown()
        return {"train": error / count, "gradient": 2 * slope**0.5 / count, "damping": shown} | seen

    def attempt(self) -> None:
        system, weights, rule = self.linearised(), self.weights, self.damping
        damping = weights.new_tensor(rule.value[:, None])
        if self.units is not None:
            self.units = torch.maximum(self.units, system.gram.diagonal(0, 1, 2))
            damping = damping * torch.where(self.units > 0, self.units, 1)
        diagonal = damping + self.evidence.penalty if self.evidence else damping
        solve = system.solver(diagonal)
        step = solve(None, self.pull)
        foretold = dot(torch.addcmul(self.gradient, damping, step), step)
        if rule.geodesic:
            step = self._bent(step, solve)
        if rule.length is not None:
            step = step * weights.new_tensor(rule.length[:, None])

        trial = weights - step
        evaluation = self.problem.evaluate(trial)
        objective = dot(evaluation[0], evaluation[0])
        if self.evidence:
            objective += dot(self.evidence.penalty * trial, trial)
        before, after, foretold = to_host(self.objective, objective, foretold)
        self.moved = after < before
        rule.update(self.moved, (before - after) / foretold)
        if self.tolerance:
            self.calm = np.where(foretold < self.tolerance * before, self.calm + 1, 0)
        self.steps += 1
        if self.stride > 1 and not (foretold > SAMPLING_GAIN * before).all():
            self.stride //= 2
        if system.dtype == torch.float32:
            self._mind_precision(system, diagonal, np.isnan(after).any())
        if self.moved.all():
            self.weights, self.evaluation, self.system = trial, evaluation, None
        elif self.moved.any():
            moved = torch.as_tensor(self.moved[:, None], device=weights.device)
            self.weights, self.system = torch.where(moved, trial, weights), None

    def _bent(self, step: Tensor, solve: Solve) -> Tensor:
        """The step plus half its acceleration, which is shortened where it is too large."""
        system = self.linearised()
        probe = self.problem.residuals(torch.add(self.weights, step, alpha=-PROBE))
        second = torch.add(probe - system.residuals, system.jacobian.times(step), alpha=PROBE)
        correction = solve(second, None)  # times PROBE^2
        if self.units is None:
            ratio = dot(step, step) / dot(correction, correction)
        else:
            ratio = dot(step * self.units, step) / dot(correction * self.units, correction)
        share = ratio.sqrt_().mul_(BEND / 2).clamp_max_(PROBE**-2).nan_to_num_(0)
        return torch.addcmul(step, share.unsqueeze(1), correction)

    def _mind_precision(self, system: System, diagonal: Tensor, failed: bool) -> None:
        if failed or (diagonal.amin(1) < SINGLE_PRECISION_FLOOR * system.curvature()).any():
            self.dtype, self.stride, self.system = torch.float64, 1, None

    def stalled(self) -> np.ndarray:
        return self.damping.exhausted()

    def settled(self) -> np.ndarray:
        return self.calm > 4
