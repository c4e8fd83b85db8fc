"""Other ways to fit the same network. Each trains from its weights, and returns the final MSE.

Each stops after `epochs`, or once the MSE is at most `goal`. None changes the network it is given.
"""

import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
import torch
from torch import Tensor, nn

Peer = Callable[[nn.Sequential, Tensor, Tensor, int, float], float]


def torch_lm(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """torch-levenberg-marquardt with its fastest solver."""
    import torch_levenberg_marquardt as tlm

    trainer = tlm.training.LevenbergMarquardtModule(
        deepcopy(network),
        tlm.loss.MSELoss(),
        solve_method="cholesky",
        max_batch_size=50_000 if len(x) > 50_000 else None,
    )
    for _ in range(epochs):
        _, loss, stop, _ = trainer.training_step(x, y)
        if stop or loss <= goal:
            break
    return float(loss)


def adam(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """20 full-batch steps for each epoch."""
    network = deepcopy(network)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(20 * epochs):
        optimizer.zero_grad()
        loss = (network(x) - y).square().mean()
        if loss <= goal:
            break
        loss.backward()
        optimizer.step()
    return loss.item()


class ByHand:
    """A tanh network's residuals and exact Jacobian, in NumPy (or, for the residuals, in JAX)."""

    def __init__(self, network: nn.Sequential, x: Tensor, y: Tensor) -> None:
        linear = [part for part in network if isinstance(part, nn.Linear)]
        layers = [torch.cat((a.weight.T, a.bias[None])).detach().numpy() for a in linear]
        self.shapes = tuple(layer.shape for layer in layers)
        self.start = np.concatenate([layer.ravel() for layer in layers])
        self.x, self.y = x.numpy(), y.numpy()[:, 0]

    def residuals(self, weights: np.ndarray) -> np.ndarray:
        return signals(np, self.shapes, weights, self.x)[0][-1][:, 0] - self.y

    def jacobian(self, weights: np.ndarray) -> np.ndarray:
        values, layers = signals(np, self.shapes, weights, self.x)
        jacobian, end = np.empty((len(self.x), len(weights))), len(weights)
        delta = np.ones((len(self.x), 1))
        for layer, inputs in zip(layers[::-1], values[-2::-1]):
            block = jacobian[:, end - layer.size : end].reshape(-1, *layer.shape)
            np.multiply(inputs[:, :, None], delta[:, None], out=block[:, :-1])
            block[:, -1], end = delta, end - layer.size
            delta = delta @ layer[:-1].T * (1 - inputs**2)
        return jacobian


def signals(xp: Any, shapes: tuple, weights: Any, x: Any) -> tuple[list, list]:
    values, layers, start = [x], [], 0
    for index, (inputs, units) in enumerate(shapes):
        layers.append(weights[start : (start := start + inputs * units)].reshape(inputs, units))
        sums = values[-1] @ layers[-1][:-1] + layers[-1][-1]
        values.append(xp.tanh(sums) if index < len(shapes) - 1 else sums)
    return values, layers


def numpy_lm(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """MATLAB's algorithm in plain NumPy, solving in the smaller space."""
    net, mu = ByHand(network, x, y), 1e-3 * len(x)
    weights, residuals = net.start, net.residuals(net.start)
    for _ in range(epochs):
        j = net.jacobian(weights)
        wide = j.shape[0] < j.shape[1]
        matrix, right = (j @ j.T, residuals) if wide else (j.T @ j, j.T @ residuals)
        while mu < 1e10 * len(x):
            damped = matrix + mu * np.eye(len(matrix))
            _, step, failed = scipy.linalg.lapack.dposv(damped, right)
            trial = weights - (j.T @ step if wide else step)
            tried = net.residuals(trial)
            if not failed and tried @ tried < residuals @ residuals:
                weights, residuals, mu = trial, tried, mu / 10
                break
            mu *= 10
        if np.mean(residuals**2) <= goal:
            break
    return float(np.mean(residuals**2))


def scipy_trf(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """`least_squares` with the exact Jacobian: MINPACK, unless J is wide or too large for it."""
    net = ByHand(network, x, y)
    method = "lm" if len(net.start) <= len(x) <= 10_000 else "trf"
    found = scipy.optimize.least_squares(
        net.residuals, net.start, net.jacobian, method=method, x_scale=1.0, max_nfev=epochs
    )
    return 2 * found.cost / len(x)


def sklearn_mlp(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """L-BFGS from its own starting weights, 20 iterations for each epoch."""
    from sklearn.neural_network import MLPRegressor

    net = ByHand(network, x, y)
    hidden = [units for _, units in net.shapes[:-1]]
    settings = {"activation": "tanh", "solver": "lbfgs", "alpha": 0, "tol": 0, "random_state": 0}
    with warnings.catch_warnings(action="ignore"):
        model = MLPRegressor(hidden_layer_sizes=hidden, max_iter=20 * epochs, **settings)
        return float(np.mean((model.fit(net.x, net.y).predict(net.x) - net.y) ** 2))


def optimistix_lm(network: nn.Sequential, x: Tensor, y: Tensor, epochs: int, goal: float) -> float:
    """Its first call for a shape includes compiling."""
    net = ByHand(network, x, y)
    return float(_compiled(net.shapes, epochs, goal)(net.start, net.x, net.y))


@cache
def _compiled(shapes: tuple, epochs: int, goal: float) -> Callable:
    import jax
    import lineax
    import optimistix

    jax.config.update("jax_enable_x64", True)
    solver: Any = optimistix.LevenbergMarquardt(
        0, goal**0.5, linear_solver=lineax.Normal(lineax.Cholesky())
    )

    def residuals(weights: Any, data: tuple) -> Any:
        return signals(jax.numpy, shapes, weights, data[0])[0][-1][:, 0] - data[1]

    def fit(start: Any, x: Any, y: Any) -> Any:
        found: Any = optimistix.least_squares(
            residuals, solver, start, (x, y), options={"jac": "fwd"}, max_steps=epochs, throw=False
        )
        return (residuals(found.value, (x, y)) ** 2).mean()

    return jax.jit(fit)


PEERS: dict[str, Peer] = {
    "torch-lm": torch_lm,
    "optimistix": optimistix_lm,
    "SciPy": scipy_trf,
    "NumPy": numpy_lm,
    "Adam": adam,
    "scikit-learn": sklearn_mlp,
}
