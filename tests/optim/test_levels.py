"""The arrow of a category's levels gives what the whole matrix gives."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from annlab.nn.architecture import Architecture
from annlab.optim.levels import LevelSystem, many_levels
from annlab.optim.problem import network_problem
from annlab.optim.systems import System


def problem_with(levels, sizes, rows=300, entries=None):
    torch.manual_seed(0)
    marks = torch.eye(levels + 1)[torch.arange(2 * rows).view(2, rows) % (levels + 1), 1:]
    x = torch.cat([torch.randn(2, rows, 2), 2 * marks - torch.rand(2, 1, levels)], 2)
    x = torch.cat([x, torch.rand(2, rows, 2).round()], 2).double()
    architecture = Architecture((levels + 4, *sizes), ("tanh",) * (len(sizes) - 1) + ("linear",))
    y = torch.randn(2, rows, sizes[-1]).double()
    scale = torch.rand_like(y)
    x[1, -20:] = scale[1, -20:] = 0  # padding
    problem = network_problem(architecture, x, y, scale, entries)
    return problem, torch.randn(2, architecture.size).double()


@pytest.mark.parametrize(
    ("sizes", "entries"), [((3, 2, 1), None), ((1, 1), 1), ((2, 2), None), ((1,), None)]
)
def test_it_answers_as_the_whole_matrix_does(sizes, entries):
    problem, weights = problem_with(70, sizes, entries=entries)
    levels = many_levels(problem)
    assert levels.inputs == slice(2, 72)
    residuals, jacobian = problem.evaluate(weights)
    fast = LevelSystem(residuals, jacobian := jacobian(), levels)
    slow = System(residuals, jacobian, torch.float64)
    penalty, u = 0.01 + torch.rand_like(weights), torch.randn_like(residuals)
    blocks = [[np.arange(300).reshape(-1, 100), np.empty((0, 2), int)]] * 2
    assert_close(fast.curvature(), slow.curvature())
    for diagonal in (penalty, penalty[:, :1]):
        for sides in ((None, None), (u, weights)):
            assert_close(fast.solver(diagonal)(*sides), slow.solver(diagonal)(*sides))
    assert_close(fast.determined(penalty), slow.determined(penalty))
    assert_close(fast.leverages(penalty), slow.leverages(penalty))
    assert_close(fast.held_out(penalty, blocks), slow.held_out(penalty, blocks))


def test_a_category_of_few_levels_keeps_the_whole_matrix():
    assert many_levels(problem_with(62, (2, 1))[0]) is None
