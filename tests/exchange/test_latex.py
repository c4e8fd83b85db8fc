import re
import subprocess
from dataclasses import replace

import numpy as np

from annlab.exchange.latex import latex_source
from annlab.exchange.latex_text import escaped
from annlab.nn.architecture import Architecture
from annlab.nn.mlp import MLP


def compiled(source, pdflatex, folder):
    (folder / "model.tex").write_text(source, "ascii")
    command = [pdflatex, "-halt-on-error", "-no-shell-escape", "model.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-800:]
    return (folder / "model.log").read_text("latin-1")


def test_it_compiles_and_fits_the_page(single, program, tmp_path):
    shape = Architecture((13, 45, 1), ("sigmoid", "gaussian"))
    weights = np.random.default_rng(0).normal(size=(1, shape.size)) * np.resize(
        [1, 1e-6], shape.size
    )
    wide = replace(single.ensembles[1], family=MLP.of(shape), weights=weights)
    model = replace(single, ensembles=[single.ensembles[0], wide])
    letters = " ".join(map(chr, [*range(1, 0x250), *range(0x370, 0x400), *range(0x2010, 0x2190)]))
    log = compiled(latex_source(model, [f"\\input{{x}} {letters}"]), program("pdflatex"), tmp_path)
    assert not re.findall(
        r"Overfull \\[hv]box \(\d{2,}.*|Missing character.*|too large.*", log.partition("[1")[2]
    )


def test_a_reader_gets_the_predictions_from_the_printed_numbers(single):
    section = latex_source(single, []).split(r"\section*")[2]
    _, variables, *layers = (
        np.array(
            [
                [float(c.strip("$ ") or "nan") for c in line[:-2].split("&")[1:]]
                for line in body.strip().splitlines()
            ]
        )
        if number
        else None
        for number, body in enumerate(re.findall(r"\\midrule(.*?)\\bottomrule", section, re.S))
    )
    header = re.search(r"& min .*(?= \\\\)", section)[0].replace("&", "").split()
    inputs, target = (dict(zip(header, part.T)) for part in (variables[:-1], variables[-1:]))
    x = single.domain.anchors
    signal = np.where(inputs["knee"] > 0, np.arcsinh(x / inputs["knee"]), x)
    signal = (signal - inputs["offset"]) / inputs["unit"]
    for layer, function in zip(
        layers, (np.tanh, lambda n: 1 / (1 + np.exp(-n)), np.tanh), strict=True
    ):
        signal = function(signal @ layer[:-1] + layer[-1])
    y = target["knee"] * np.sinh(signal * target["unit"] + target["offset"])
    wanted = single.evaluate(x)[:, 1:]
    assert np.abs(np.minimum(y, target["highest"]) - wanted).max() < 2e-3 * wanted.std()
    assert r"\operatorname{asinh}(x_j / \mathrm{knee}_j)" in section


def test_names_keep_their_look():
    assert escaped("H₂O é 5 µm_σ%") == r"H\textsubscript{2}O \'{e} 5 $\mu$m\_$\sigma$\%"


def test_derived_inputs_are_equations(derived, program, tmp_path):
    source = latex_source(derived, [])
    compiled(source, program("pdflatex"), tmp_path)
    assert r"x_{15} &= \ln\left(x_{1} / x_{2}\right) \cdot \log_{10}" in source
