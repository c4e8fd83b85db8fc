import numpy as np
import pandas as pd
import pytest

from annlab.data.derived import find_formula
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


@pytest.fixture
def batch():
    random = np.random.default_rng(0)
    start, dose = random.choice([20.0, 50, 100], 24), random.choice([0.5, 1, 2, 4], 24)
    ph = random.uniform(3, 9, 24).round(1)
    end = (start * random.uniform(0.1, 0.9, 24)).round(2)
    return pd.DataFrame({"pH": ph, "dose": dose, "C0": start, "Ce": end})


@pytest.mark.parametrize("formula", ["100 * (C0 - Ce) / C0", "(C0 - Ce) / dose", "100 * Ce / C0"])
def test_a_final_concentration_gives_the_target_away(batch, formula):
    assert find_formula(batch, batch.eval(formula).round(1).to_frame("y"))[0] == ["Ce"]


@pytest.mark.parametrize("formula", ["pH + Ce + dose", "Ce * dose / pH", "C0 / dose + pH"])
def test_other_laws_are_there_to_be_learnt(batch, formula):
    assert find_formula(batch, batch.eval(formula).to_frame("y")) is None


def test_replicates_beside_their_mean_stop_the_run(batch, tmp_path):
    cubes = 30 + batch[["pH"]].to_numpy() * 4 + np.random.default_rng(1).normal(size=(24, 3))
    table = batch.assign(**dict(zip("abc", cubes.round(1).T)), y=cubes.round(1).mean(1).round(1))
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(UserError, match=r"is the mean of .*dataset.ignore=\[a,b,c\]"):
        load_dataset(DatasetSettings(path=str(tmp_path / "t.csv"), target="y"))


def test_the_other_result_of_a_builtin_is_no_input():
    dataset = load_dataset(DatasetSettings(name="phenol_fenton", target="toc_removal_pct"))
    assert "phenol_removal_pct" not in dataset.x
