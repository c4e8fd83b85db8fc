"""NIST's certified nonlinear regressions, from both starts, through `fit_least_squares`."""

import re

import numpy as np
import torch
from torch import atan, cos, exp, pi, sin

import annlab


def gauss(b, x):
    peaks = b[2] * exp(-(((x - b[3]) / b[4]) ** 2)) + b[5] * exp(-(((x - b[6]) / b[7]) ** 2))
    return b[0] * exp(-b[1] * x) + peaks


def rational(b, x):
    top = (len(b) + 1) // 2
    below = 1 + sum(b[top + i] * x ** (i + 1) for i in range(top - 1))
    return sum(b[i] * x**i for i in range(top)) / below


def enso(b, x):
    waves = ((12, b[1], b[2]), (b[3], b[4], b[5]), (b[6], b[7], b[8]))
    return b[0] + sum(c * cos(2 * pi * x / t) + s * sin(2 * pi * x / t) for t, c, s in waves)


LAWS = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD|Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut.": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": enso,
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss.": gauss,
    "Hahn1|Kirby2|Thurber": rational,
    "Lanczos.": lambda b, x: sum(b[i] * exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x: b[0] - b[1] * x[:, 0] * exp(-b[2] * x[:, 1]),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - atan(b[2] / (x - b[3])) / pi,
}


class Law(torch.nn.Module):
    def __init__(self, law, start):
        super().__init__()
        self.law, self.b = law, torch.nn.Parameter(torch.tensor(start))

    def forward(self, x):
        return self.law(self.b, x)


def test_six_certified_digits_from_all_54_starts(reference):
    digits = {}
    for path in sorted((reference / "nist").glob("*.dat")):
        law = next((law for names, law in LAWS.items() if re.fullmatch(names, path.stem)), None)
        if law is None:
            continue
        values = np.array(
            [v.split() for v in re.findall(r"b\d+ += +(.*)", path.read_text())], float
        )
        data = np.loadtxt(path, skiprows=60)
        y = np.log(data[:, 0]) if path.stem == "Nelson" else data[:, 0]
        for start in (0, 1):
            module = Law(law, values[:, start])
            fit = annlab.fit_least_squares(module, data[:, 1:].squeeze(), y)
            error = np.abs(module.b.detach().numpy() / values[:, 2] - 1).max()
            digits[path.stem, start + 1] = (-np.log10(error + 1e-16), fit.epochs)
    missed = {start: found for start, found in digits.items() if not found[0] >= 6}
    assert len(digits) == 54
    assert not missed
