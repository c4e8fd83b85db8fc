"""The models that annlab's accuracy is compared with. Each fits, and predicts the new rows."""

import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from annlab.estimator import Regressor


def fitnet(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(3, rows): MATLAB's run replayed from three seeds, with 10 units and an 85/15/0 split."""
    varied = np.ptp(x, axis=0) > 0
    network = Regressor(
        hidden=10, optimizer="trainlm", split="matlab", test=0, scaling="minmax", transforms="none"
    )
    runs = (network.set_params(seed=seed, bounds="none").fit(x[:, varied], y) for seed in range(3))
    return np.array([run.predict(new[:, varied]) for run in runs])


def gaussian_process(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(0.1)
    model = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    with warnings.catch_warnings(action="ignore"):
        return model.fit(x, y).predict(new)


def xgboost(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from xgboost import XGBRegressor

    trees = XGBRegressor(n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.7, n_jobs=1)
    return trees.fit(x, y).predict(new)


def linear(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return LinearRegression().fit(x, y).predict(new)


RIVALS = {"fitnet": fitnet, "GP": gaussian_process, "XGBoost": xgboost}
