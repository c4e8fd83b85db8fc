"""The models that annlab's accuracy is compared with. Each fits, and predicts the new rows."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from annlab.estimator import Regressor


def fitnet(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(3, rows): MATLAB's run replayed from three seeds, with 10 units and an 85/15/0 split."""
    varied = np.ptp(x, axis=0) > 0
    network = Regressor(
        hidden=10,
        optimizer="trainlm",
        split="matlab",
        test=0,
        scaling="minmax",
        transforms="none",
        inputs="all",
    )
    runs = (network.set_params(seed=seed, bounds="none").fit(x[:, varied], y) for seed in range(3))
    return np.array([run.predict(new[:, varied]) for run in runs])


def extra_trees(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return ExtraTreesRegressor(300, random_state=0).fit(x, y).predict(new)


def xgboost(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from xgboost import XGBRegressor

    trees = XGBRegressor(n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.7, n_jobs=1)
    return trees.fit(x, y).predict(new)


def catboost(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from catboost import CatBoostRegressor

    trees = CatBoostRegressor(verbose=False, allow_writing_files=False, thread_count=1)
    return trees.fit(x, y).predict(new)


def linear(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return LinearRegression().fit(x, y).predict(new)


def quadratic(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    surface = make_pipeline(StandardScaler(), PolynomialFeatures(2), LinearRegression())
    return surface.fit(x, y).predict(new)
