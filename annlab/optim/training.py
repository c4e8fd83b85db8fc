"""The loop that every optimizer runs in: it watches each member, and retires it when it stops."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from threading import Event

import numpy as np
import torch
from torch import Tensor

from annlab.optim.method import Method, dot
from annlab.optim.problem import Problem


class Stop(Enum):
    """Why a member stopped. Where several hold, the first counts."""

    NOT_FINITE = "its error is not a finite number: check the data and the starting weights"
    GOAL = "its training error reached the goal"
    EPOCHS = "it used all its epochs"
    GRADIENT = "the gradient vanished"
    STALLED = "no step could lower its error further"
    VALIDATION = "its validation error stopped falling, so its best weights were restored"
    SETTLED = "its weights and penalty settled"
    INTERRUPTED = "it was interrupted, so its best weights so far were kept"


@dataclass(frozen=True)
class Stopping:
    max_epochs: int = 1000
    max_fail: int = 6  # epochs without a new best validation error
    goal: float | np.ndarray = 0.0  # a mean squared error, for all members or for each
    min_gradient: float = 0.0


@dataclass
class Outcome:
    weights: Tensor  # (members, size): the best that each member found
    errors: np.ndarray  # its mean squared error there, on validation rows if there were any
    epochs: np.ndarray
    best_epochs: np.ndarray
    stops: list[Stop]
    penalty: Tensor | None = None  # (members, size), if the method had one


# Called at each epoch with the members that are still training, and what is known of them.
Watcher = Callable[[np.ndarray, dict[str, np.ndarray]], None]


def mean_squared_error(problem: Problem, weights: Tensor) -> np.ndarray:
    residuals = problem.residuals(weights)
    return dot(residuals, residuals).cpu().numpy() / problem.count


@np.errstate(all="ignore")  # a failed step is NaN by design
def train(
    method: Method,
    stopping: Stopping,
    subsets: dict[str, Problem] | None = None,
    watch: Watcher | None = None,
    interrupt: Event | None = None,
) -> Outcome:
    """Run until every member has stopped.

    Of `subsets`, only "validation" affects the result, and only if the method has no penalty.
    """
    subsets = subsets or {}
    total, reasons = len(method.weights), list(Stop)
    epochs = np.zeros(total, int)
    stops = [Stop.INTERRUPTED] * total
    outcome = Outcome(method.weights.clone(), np.zeros(total), epochs, epochs.copy(), stops)
    if method.penalty is not None:
        outcome.penalty = method.penalty.clone()
    # The rest has one entry for each member that is still training.
    members, goal = np.arange(total), np.broadcast_to(stopping.goal, total)
    epoch, fails, best_epoch = np.full(total, -1), np.zeros(total, int), np.zeros(total, int)
    best_error, best = np.full(total, np.inf), method.weights

    while True:
        seen, moved = method.observe(), method.moved
        seen |= {name: mean_squared_error(p, method.weights) for name, p in subsets.items()}
        epoch = epoch + moved
        validated = "validation" in seen and outcome.penalty is None
        error = seen["validation" if validated else "train"]
        better = error < best_error if outcome.penalty is None else moved
        if validated:
            fails = np.where(better, 0, fails + (moved & (error > best_error)))
        best_error = np.where(better, error, best_error)
        best_epoch = np.where(better, epoch, best_epoch)
        if better.all():
            best = method.weights
        elif better.any():
            chosen = torch.as_tensor(better[:, None], device=best.device)
            best = torch.where(chosen, method.weights, best)
        if watch:
            watch(members, seen | {"epoch": epoch, "fails": fails})

        holds = np.array(  # in the order of Stop
            [
                ~np.isfinite(seen["train"]),
                seen["train"] <= goal,
                epoch >= stopping.max_epochs,
                seen["gradient"] <= stopping.min_gradient,
                method.stalled(),
                fails >= stopping.max_fail,
                method.settled(),
                np.full(len(members), interrupt is not None and interrupt.is_set()),
            ]
        )
        if not holds.any():
            method.attempt()
            continue

        done = holds.any(0)
        leaving, places, staying = members[done], np.flatnonzero(done), np.flatnonzero(~done)
        outcome.weights[leaving], outcome.errors[leaving] = best[places], best_error[done]
        outcome.epochs[leaving], outcome.best_epochs[leaving] = epoch[done], best_epoch[done]
        if outcome.penalty is not None and method.penalty is not None:
            outcome.penalty[leaving] = method.penalty[places]
        for member, reason in zip(leaving, holds[:, done].argmax(0)):
            outcome.stops[member] = reasons[reason]
        if done.all():
            return outcome
        method.attempt()  # before the batch shrinks, while its linearisation still holds
        method, best = method[staying], best[staying]
        subsets = {name: problem[staying] for name, problem in subsets.items()}
        members, goal, epoch, fails, best_epoch, best_error = (
            each[staying] for each in (members, goal, epoch, fails, best_epoch, best_error)
        )
