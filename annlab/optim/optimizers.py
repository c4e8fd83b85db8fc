"""Each optimizer: how its method is set up, and what else there is to know of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from torch import Tensor

from annlab.nn.architecture import Architecture
from annlab.optim.damping import GainRatio, LineSearch, Tenfold
from annlab.optim.direct import Direct
from annlab.optim.evidence import Evidence, MatlabEvidence, Prior
from annlab.optim.gradient import Adam, ScaledConjugateGradient
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.method import Method
from annlab.optim.metric import LargestCurvature, UnitChange
from annlab.optim.problem import Problem, input_moments


@dataclass(frozen=True)
class Start:
    problem: Problem
    weights: Tensor  # (members, size)
    architecture: Architecture | None = None  # if the members are layered networks
    prior: Prior = field(default_factory=Prior)
    learning_rate: float = 0.01
    penalty: float = 0.0  # of a family that is linear in its weights


@dataclass(frozen=True)
class Optimizer:
    method: Callable[[Start], Method]
    description: str  # ends "Training minimised the squared error by"; may hold {learning_rate}
    stops_early: bool = True  # whether validation rows are needed to say when to stop
    uses_prior: bool = False  # if so, the candidate also sets the number of epochs
    min_gradient: float = 1e-12
    nguyen_widrow: bool = False  # whether networks start as MATLAB's do
    unscaled: bool = False  # whether errors count in the target's units, as MATLAB's do


def plain_lm(start: Start, uphill: float = 0.0) -> Method:
    """LM without a penalty.

    Long first steps saturate units, which then serve no further. That matters little to a network
    with more weights than residuals, so it starts with less damping.
    """
    problem, weights = start.problem, start.weights
    if start.architecture is None:
        curvature = LargestCurvature(weights)
        return LevenbergMarquardt(problem, weights, GainRatio(1e-3), metric=curvature, exact=True)
    if problem.count.min() < start.architecture.size:
        return LevenbergMarquardt(problem, weights, GainRatio(0.1, uphill))
    metric = UnitChange(start.architecture, input_moments(problem))
    return LevenbergMarquardt(problem, weights, GainRatio(2.0, uphill), metric=metric)


def _bayes(start: Start) -> Method:
    """Its last weights are kept, so its steps may not climb far."""
    shape, weights = start.architecture, start.weights
    # Without layers, all weights are taken for those of one input.
    evidence = Evidence(shape.sizes[:2] if shape else (1, weights.shape[1]), start.prior, weights)
    return LevenbergMarquardt(
        start.problem, weights, GainRatio(uphill=2), evidence, tolerance=1e-4, exact=not shape
    )


def _exact(start: Start, damping: GainRatio, evidence: Evidence | None = None) -> Method:
    return LevenbergMarquardt(start.problem, start.weights, damping, evidence, exact=True)


_LM = "the Levenberg–Marquardt method"
BAYES = Optimizer(
    _bayes,
    f"{_LM} with Bayesian regularisation, the weight penalty being set from the data by the "
    "evidence approximation (MacKay, 1992)",
    stops_early=False,
    uses_prior=True,
)
LM = Optimizer(plain_lm, f"{_LM}, with gain-ratio damping and geodesic acceleration")
GAUSS_NEWTON = Optimizer(
    lambda start: _exact(start, LineSearch(1e-8)), "the Gauss–Newton method with a line search"
)
SCG = Optimizer(
    lambda start: ScaledConjugateGradient(start.problem, start.weights),
    "scaled conjugate gradients (Møller, 1993)",
    min_gradient=1e-6,
    nguyen_widrow=True,
)
ADAM = Optimizer(
    lambda start: Adam(start.problem, start.weights, start.learning_rate),
    "Adam at a learning rate of {learning_rate:g}",
)
TRAINLM = Optimizer(
    lambda start: _exact(start, Tenfold(1e-3)),
    f"{_LM}, following MATLAB's trainlm",
    min_gradient=1e-7,
    nguyen_widrow=True,
    unscaled=True,
)
TRAINBR = replace(
    TRAINLM,
    method=lambda start: _exact(start, Tenfold(5e-3), MatlabEvidence(start.weights)),
    description=f"{_LM} with Bayesian regularisation, following MATLAB's trainbr",
    stops_early=False,
)
# For a family that is linear in its weights, whichever optimizer was named.
DIRECT = Optimizer(
    lambda start: Direct(start.problem, start.weights, start.penalty),
    "solving the normal equations",
    stops_early=False,
    uses_prior=True,
)
