"""Each optimizer by its name."""

from torch import Tensor

from annlab.nn.mlp import Architecture
from annlab.optim.damping import GainRatio, LineSearch, Tenfold
from annlab.optim.evidence import Evidence, MatlabEvidence, Prior
from annlab.optim.gradient import Adam, ScaledConjugateGradient
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.method import Method
from annlab.optim.problem import Problem
from annlab.settings.training import OptimizerSettings

MATLAB_TRAINERS = {"trainlm": 1e-7, "trainbr": 1e-7, "trainscg": 1e-6, "scg": 1e-6}  # min_grad


def method_for(
    settings: OptimizerSettings,
    architecture: Architecture,
    prior: Prior,
    problem: Problem,
    weights: Tensor,
) -> Method:
    match settings.name:
        case "bayes":
            evidence = Evidence(architecture, prior, weights)
            return LevenbergMarquardt(problem, weights, GainRatio(), evidence, tolerance=1e-4)
        case "lm":
            return LevenbergMarquardt(problem, weights, GainRatio())
        case "gauss_newton":
            return LevenbergMarquardt(problem, weights, LineSearch())
        case "trainlm":
            return LevenbergMarquardt(problem, weights, Tenfold(1e-3))
        case "trainbr":
            return LevenbergMarquardt(problem, weights, Tenfold(5e-3), MatlabEvidence(weights))
        case "scg" | "trainscg":
            return ScaledConjugateGradient(problem, weights)
        case _:
            return Adam(problem, weights, settings.learning_rate)
