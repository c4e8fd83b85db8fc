"""Tables with blanks: annlab against CatBoost, and against leaving the incomplete rows out.

python -m benchmarks.blanks [TABLE ...] [--model gp] [--seeds 2] [--folds 4]
"""

import argparse
import warnings

import numpy as np
import pandas as pd

from annlab import Regressor
from annlab.data.load import load_dataset
from annlab.data.splits import kfold
from annlab.settings.dataset import DatasetSettings
from annlab.settings.training import ModelSettings, Settings
from annlab.validation.train import train_run
from benchmarks.tables import folder, table

# name: the target, and the other results
COMPILED = {
    "frp_columns": ("Pexp", []),
    "geopolymer_concrete": ("Compressive Strength (MPa)", ["Mass Change (%)"]),
}
BLANKED, SHARE, FOLDS = ("concrete", "energy"), 0.2, 4


def catboost(x: pd.DataFrame, y: pd.Series, new: pd.DataFrame) -> np.ndarray:
    from catboost import CatBoostRegressor

    labels = list(x.select_dtypes(exclude="number"))
    peer = CatBoostRegressor(verbose=0, allow_writing_files=False, cat_features=labels)
    return peer.fit(x, y).predict(new)


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def compiled(name: str, model: str, seed: int) -> dict[str, float]:
    """On the run's own folds, which hold out whole groups."""
    target, results = COMPILED[name]
    path = str(folder() / "authors" / f"{name}.csv")
    dataset = load_dataset(DatasetSettings(path=path, target=target, ignore=results))
    run = train_run(dataset, Settings(model=ModelSettings(name=model), seed=seed))
    x, y, found = dataset.measured, dataset.y[target], run.predictions["cv"]
    theirs = np.empty(len(y))
    for fold in run.folds:
        theirs[fold.test] = catboost(x.iloc[fold.train], y.iloc[fold.train], x.iloc[fold.test])
    return {
        "annlab": rmse(found.predicted[:, 0] - y),
        "CatBoost": rmse(theirs - y),
        "covered": np.mean((found.lower[:, 0] <= y) & (y <= found.upper[:, 0])),
    }


def blanked(name: str, model: str, seed: int, folds: int) -> dict[str, float]:
    """Cells are blanked at random, in the test rows too. No run sees the rows that test it.

    A model of the complete rows alone can predict only such rows, so it is compared on those.
    """
    whole, y = table(name)
    x = whole.mask(np.random.default_rng(100 + seed).random(whole.shape) < SHARE)
    complete, parts = x.notna().all(axis=1), []
    split = kfold(whole.groupby(list(whole)).ngroup().to_numpy(), FOLDS, seed)
    for number in range(folds):
        train, test = split != number, split == number
        ours = Regressor(model=model, seed=seed).fit(x[train], y[train])
        few = Regressor(model=model, seed=seed, split="none", empty="drop").fit(x[train], y[train])
        lower, upper = ours.predict_interval(x[test])
        part = {
            "annlab": ours.predict(x[test]) - y[test],
            "CatBoost": catboost(x[train], y[train], x[test]) - y[test],
            "dropped": few.predict(x[test]) - y[test],
            "covered": (lower <= y[test]) & (y[test] <= upper),
        }
        parts.append(pd.DataFrame(part))
    rows = pd.concat(parts)
    complete = complete[rows.index]
    return {
        "annlab": rmse(rows["annlab"]),
        "CatBoost": rmse(rows["CatBoost"]),
        "covered": rows["covered"].mean(),
        "covered, with blanks": rows["covered"][~complete].mean(),
        "covered, complete": rows["covered"][complete].mean(),
        "annlab, complete": rmse(rows["annlab"][complete]),
        "dropped, complete": rmse(rows["dropped"][complete]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*COMPILED, *BLANKED])
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--folds", type=int, default=FOLDS, help="of a blanked table's, to use")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for name in options.tables:
        found = [
            compiled(name, options.model, seed)
            if name in COMPILED
            else blanked(name, options.model, seed, options.folds)
            for seed in range(options.seeds)
        ]
        means = pd.DataFrame(found).mean()
        print(name, *(f"{key} {value:.4g}" for key, value in means.items()), sep="; ", flush=True)


if __name__ == "__main__":
    main()
