"""What .ci/windows runs on Windows: the verbs, typed into cmd.exe, on a simulated table."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

HEAT, DOSE, TARGET = "Température (°C)", "Dose (µg)", "Résistance σ (MPa)"
RUN = "modèle n° 1"


def annlab(words: str) -> str:
    print(ascii(f"annlab {words}"), flush=True)
    done = subprocess.run(f"python -m annlab {words}", shell=True, capture_output=True)
    said = (done.stdout + done.stderr).decode("cp1252", "replace")
    assert done.returncode == 0 and "Warning" not in said and "Traceback" not in said, said
    return said


def truth(table: pd.DataFrame) -> pd.Series:
    """It peaks at 50, at 60 °C and 2 µg."""
    return 50 - ((table[HEAT] - 60) / 10) ** 2 - 3 * (table[DOSE] - 2) ** 2


assert sys.platform == "win32"
rng = np.random.default_rng(0)
rows = pd.DataFrame({HEAT: rng.uniform(20, 90, 70), DOSE: rng.uniform(0.5, 4, 70)}).round(2)
measured, new = rows[:60].copy(), rows[60:]
measured[TARGET] = (truth(measured) + rng.normal(0, 0.1, 60)).round(2)
measured.to_excel("données brutes.xlsx", index=False)
new.to_csv("à prédire.csv", index=False, sep=";", decimal=",", encoding="cp1252")
data = f'"dataset.path=données brutes.xlsx" "dataset.target={TARGET}"'

annlab(f'train {data} "hydra.run.dir={RUN}"')
report = Path(RUN, "report.html").read_text("utf-8")
assert TARGET in report and "<img" in report

annlab(f'predict "run={RUN}" "input=à prédire.csv" "output=prédit ici.xlsx"')
predicted = pd.read_excel("prédit ici.xlsx", engine="calamine")[f"{TARGET}_predicted"]
np.testing.assert_allclose(predicted, truth(new), atol=1)

annlab(f'optimize "run={RUN}" "maximize={TARGET}" "output=idéal.csv"')
best = pd.read_csv("idéal.csv")
assert truth(best)[0] > 49.8, best

annlab(f'export "run={RUN}" "output=mon modèle.py"')
annlab(f'export "run={RUN}" "output=mon modèle.onnx"')
annlab(f'export "run={RUN}" format=excel "output=mon modèle.xlsx"')
columns = {name: new[name].to_numpy() for name in new}
exported = runpy.run_path("mon modèle.py")["predict"](new)
np.testing.assert_allclose(exported, predicted, rtol=1e-5)
(exported,) = onnxruntime.InferenceSession("mon modèle.onnx").run([TARGET], columns)
np.testing.assert_allclose(exported, predicted, rtol=1e-5)
assert pd.read_excel("mon modèle.xlsx", None, engine="calamine")

sweep = f'train -m {data} "model.hidden=[1],[4,3]" model.members=1 split=holdout report=false'
annlab(f'{sweep} "hydra.run.dir=en série"')
annlab(f'{sweep} "hydra.run.dir=en parallèle" hydra/launcher=joblib hydra.launcher.n_jobs=2')
serial, spread = (pd.read_csv(f"en {how}/leaderboard.csv") for how in ("série", "parallèle"))
assert list(spread["status"]) == ["done", "done"] and list(spread["job"]) == [1, 0], spread
pd.testing.assert_frame_equal(spread, serial)
print("annlab works on Windows.")
