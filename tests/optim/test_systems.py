import numpy as np
import pytest
import torch

from annlab.optim.cores import own_threads
from annlab.optim.laplace import posterior
from annlab.optim.problem import ChunkedProblem, NetworkProblem, network_problem
from annlab.optim.systems import RowSystem, System, linearise


def close(found, expected):
    torch.testing.assert_close(found, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("space", [System, RowSystem])
@pytest.mark.parametrize("rows", [8, 60])
@pytest.mark.parametrize("same_for_all_weights", [True, False])
def test_both_spaces_agree_with_the_explicit_inverse(population, space, rows, same_for_all_weights):
    shape, weights, x, y = population(rows, (4, 3), outputs=2)
    residuals, request = NetworkProblem(shape, x, y).evaluate(weights)
    system = space(residuals, request(), torch.float64)
    j = system.jacobian.transposed().mT
    diagonal = 0.01 + (weights[:, :1] if same_for_all_weights else weights) ** 2
    inverse = torch.linalg.inv(j.mT @ j + torch.diag_embed(diagonal.expand_as(weights)))
    solve, u = system.solver(diagonal), residuals.sin()
    close(solve(None, None), (inverse @ j.mT @ residuals[..., None])[..., 0])
    close(solve(u, weights), (inverse @ (j.mT @ u[..., None] + weights[..., None]))[..., 0])
    close(system.determined(diagonal), (inverse @ j.mT @ j).diagonal(0, 1, 2))
    close(system.leverages(diagonal), (j @ inverse @ j.mT).diagonal(0, 1, 2))
    close(system.curvature(), j.square().sum((1, 2)))


def test_the_smaller_space_is_chosen(population):
    for rows, space in ((24, RowSystem), (25, System)):
        shape, weights, x, y = population(rows)
        residuals, request = NetworkProblem(shape, x, y).evaluate(weights)
        assert type(linearise(residuals, request())) is space


@pytest.mark.parametrize("rows", [333, 3333])
def test_chunked_and_whole_agree(population, rows):
    shape, weights, x, y = population(rows, outputs=2)
    found = []
    for entries in (1, 10**9):
        problem = network_problem(shape, x, y, y.abs(), entries)
        assert isinstance(problem, ChunkedProblem) == (entries == 1)
        with own_threads():
            residuals, request = problem.evaluate(weights)
            system, penalty = linearise(residuals, request()), weights.square()
            by_row = (residuals, system.jacobian.times(weights), system.leverages(penalty))
            found.append([*map(problem.by_row, by_row), system.solver(penalty)(None, weights)])
    close(*found)


@pytest.mark.parametrize(("rows", "entries"), [(10, 10**9), (90, 10**9), (3333, 1)])
def test_a_block_left_out_agrees_with_the_linear_fit_without_it(population, rows, entries):
    shape, weights, x, y = population(rows, members=1)
    order = np.random.default_rng(0).permutation(rows)
    blocks, penalty = [order[:4].reshape(2, 2), order[None, 4 : rows * 2 // 3]], 0.5 + weights**2
    problem = network_problem(shape, x, y, None, entries)
    with own_threads():
        found = problem.by_row(posterior(problem, weights, penalty, [0], 1, [blocks]).left_out[1])
    residuals, request = NetworkProblem(shape, x, y).evaluate(weights)
    j = request().transposed().mT[0]
    for block in [*blocks[0], *blocks[1]]:
        rest = j[np.delete(np.arange(rows), block)]
        step = torch.linalg.solve(
            rest.T @ rest + penalty[0].diag(), j[block].T @ residuals[0, block]
        )
        torch.testing.assert_close(found[0, block, 0], residuals[0, block] + j[block] @ step)


@pytest.mark.parametrize("rows", [10, 60])
def test_draws_have_the_posterior_covariance(population, rows):
    shape, weights, x, y = population(rows, members=1)
    problem, penalty = NetworkProblem(shape, x, y), 0.5 + weights.square()
    found = posterior(problem, weights, penalty, [0], 1500)
    gram = problem.evaluate(weights)[1]().gram(torch.float64)[0]
    expected = found.noise**2 * torch.linalg.inv(gram + penalty[0].diag())
    ratios = found.draws[0].square().mean(0) / expected.diagonal()
    assert np.allclose(ratios.cpu(), 1, atol=0.15)
