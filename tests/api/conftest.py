import numpy as np
import pandas as pd
import pytest

import annlab


@pytest.fixture(scope="session")
def rows():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"dose": rng.uniform(0, 5, 50), "time": rng.uniform(1, 9, 50)})
    x["salt <b>"] = rng.choice(["NaCl", "None"], 50)
    noise = rng.normal(0, 0.1, 50)
    return x.assign(removal=np.sqrt(1 + x.dose * x.time) + (x["salt <b>"] == "NaCl") + noise)


@pytest.fixture(scope="session")
def fitted(rows):
    regressor = annlab.Regressor(hidden=np.array([3]), members=1, max_epochs=20, folds=2)
    return regressor.fit(rows.drop(columns="removal"), rows["removal"])


@pytest.fixture(scope="session")
def folder(fitted, tmp_path_factory):
    return fitted.save(tmp_path_factory.mktemp("saved") / "run")


@pytest.fixture(scope="session")
def two(rows):
    y = rows[["removal"]].assign(cost=rows.dose * 2 + np.cos(rows.time))
    return annlab.Regressor(model="quadratic", folds=2).fit(rows[["dose", "time"]], y)
