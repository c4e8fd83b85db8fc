import numpy as np
import pytest
from scipy.optimize import minimize

from annlab.constraints.projection import Polyhedron, project


@pytest.mark.parametrize("seed", range(3))
def test_matches_slsqp(seed):
    rng = np.random.default_rng(seed)
    normals = rng.normal(size=(12, 3, 6))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    limits = (normals @ rng.random((12, 6, 1)))[:, :, 0]
    points, ease = rng.uniform(-0.5, 1.5, (12, 6)), rng.uniform(0.1, 2, (12, 6))
    constraints = Polyhedron(normals, limits, np.array([True, False, False]), np.full(3, 1e5))
    box = np.zeros((12, 6)), np.ones((12, 6))
    _, prices = project(points, ease, box, constraints)
    found, _ = project(points, ease, box, constraints, prices)

    def slowly(point, ease, normals, limits):
        return minimize(
            lambda x: ((x - point) ** 2 / ease).sum(),
            np.full(6, 0.5),
            bounds=[(0, 1)] * 6,
            constraints=[
                {"type": "eq", "fun": lambda x: limits[0] - normals[0] @ x},
                {"type": "ineq", "fun": lambda x: limits[1:] - normals[1:] @ x},
            ],
            tol=1e-13,
        ).x

    np.testing.assert_allclose(found, list(map(slowly, points, ease, normals, limits)), atol=1e-5)


def test_the_constraint_with_the_lower_ceiling_gives_way():
    normals, limits = np.array([[[1.0], [-1.0]]]), np.array([[0.4, -0.6]])  # x <= 0.4, x >= 0.6
    constraints = Polyhedron(normals, limits, np.zeros(2, bool), np.array([1.0, 100.0]))
    one = np.ones((1, 1))
    assert project(0.5 * one, one, (0 * one, one), constraints)[0] == pytest.approx(0.6)
