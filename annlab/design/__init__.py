"""The best inputs for a goal, and the experiments to run next."""

from annlab.design.best import optimize
from annlab.design.experiments import suggest

__all__ = ["optimize", "suggest"]
