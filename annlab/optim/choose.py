"""Each optimizer by its name."""

from functools import partial

from torch import Tensor

from annlab.nn.mlp import Architecture
from annlab.optim.damping import GainRatio, LineSearch, Tenfold
from annlab.optim.evidence import Evidence, MatlabEvidence, Prior
from annlab.optim.gradient import Adam, ScaledConjugateGradient
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.method import Method
from annlab.optim.metric import UnitChange
from annlab.optim.problem import Problem, input_moments
from annlab.settings.training import OptimizerSettings

MATLAB_TRAINERS = {"trainlm": 1e-7, "trainbr": 1e-7, "trainscg": 1e-6, "scg": 1e-6}  # min_grad


def plain_lm(
    architecture: Architecture, problem: Problem, weights: Tensor, uphill: float
) -> Method:
    """LM without a penalty.

    Long first steps saturate units, which then serve no further. That matters little to a network
    with more weights than residuals, so it starts with less damping.
    """
    if problem.count.min() < architecture.size:
        return LevenbergMarquardt(problem, weights, GainRatio(0.1, uphill))
    metric = UnitChange(architecture, input_moments(problem))
    return LevenbergMarquardt(problem, weights, GainRatio(2.0, uphill), metric=metric)


def method_for(
    settings: OptimizerSettings,
    architecture: Architecture,
    prior: Prior,
    problem: Problem,
    weights: Tensor,
) -> Method:
    lm = partial(LevenbergMarquardt, problem, weights)
    match settings.name:
        case "bayes":  # its last weights are kept, so its steps may not climb far
            evidence = Evidence(architecture, prior, weights)
            return lm(GainRatio(uphill=2), evidence, tolerance=1e-4)
        case "lm":
            return plain_lm(architecture, problem, weights, uphill=0)
        case "gauss_newton":
            return lm(LineSearch(1e-8), exact=True)
        case "trainlm":
            return lm(Tenfold(1e-3), exact=True)
        case "trainbr":
            return lm(Tenfold(5e-3), MatlabEvidence(weights), exact=True)
        case "scg" | "trainscg":
            return ScaledConjugateGradient(problem, weights)
        case _:
            return Adam(problem, weights, settings.learning_rate)
