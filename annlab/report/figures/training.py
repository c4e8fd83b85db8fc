"""How one network trained: MATLAB's performance and training-state plots."""

import pandas as pd

from annlab.fitting.choose import optimizer_of
from annlab.report.figures.plot import MARKS, Plot
from annlab.report.labels import number, unit
from annlab.report.scales import logarithmic, whole_ticks
from annlab.report.style import BLUE, INK, PAGE, add_legend, name_axes, padded, panels
from annlab.report.subject import Subject

CURVES = {"train": ("Training", "-"), "validation": ("Validation", "--"), "test": ("Test", "-.")}
STATES = {
    "gradient": "Gradient",
    "damping": "Damping (mu)",
    "effective": "Effective parameters",
    "fails": "Validation failures",
}


def _history(subject: Subject) -> pd.DataFrame | None:
    """A network that serves several targets has one history, which goes with the first."""
    run = subject.run
    shared = ", ".join(run.model.targets) if subject.place == 0 else ""
    return run.history.get(subject.target, run.history.get(shared))


def _stops_early(subject: Subject, history: pd.DataFrame) -> bool:
    return "validation" in history and optimizer_of(subject.run.settings).stops_early


def _whose(subject: Subject) -> str:
    run = subject.run
    if run.split == "kfold":
        return "one network of the first fold"
    alone = run.settings.model.members == 1 and run.settings.split.name != "auto"
    return "the network" if alone and run.metrics["model"]["networks"] == 1 else "one network"


def performance(subject: Subject) -> Plot | None:
    if (history := _history(subject)) is None:
        return None
    figure, (panel,) = panels(left=0.72)
    epochs, keys = history["epoch"].to_numpy(), {}
    for subset, (name, dashes) in CURVES.items():
        if subset in history:
            errors, marker = history[subset].where(history[subset] > 0), "o" * (len(epochs) == 1)
            (keys[name],) = panel.plot(epochs, errors, marker + dashes, color=MARKS[subset][0])
    # A penalised network keeps its last weights, whatever its errors were on the way.
    deciding = history["validation" if _stops_early(subject, history) else "train"]
    penalised = not optimizer_of(subject.run.settings).stops_early
    kept = len(history) - 1 if penalised else deciding.fillna(float("inf")).argmin()
    keys["Epoch kept"] = panel.axvline(epochs[kept], color=INK, linewidth=0.6, linestyle=":")
    if (deciding > 0).any():
        logarithmic(panel.yaxis)
    whole_ticks(panel.xaxis)
    symbol = unit(subject.target) if subject.target in subject.run.history else ""
    square = f"{symbol}²" if symbol.isalpha() or symbol in ("%", "°C") else f"({symbol})²"
    name_axes(panel, "Epoch", "Mean squared error" + f" ({square})" * bool(symbol))
    add_legend(figure, keys)
    caption = (
        f"Performance of {_whose(subject)}. The weights of epoch {epochs[kept]:.0f} were kept, "
        f"with a {CURVES[deciding.name][0].lower()} MSE of {number(deciding.iloc[kept])}."
    )
    if "test" in history:
        caption += " The test rows were watched, but played no part in training."
    return Plot(figure, history[["epoch", *(s for s in CURVES if s in history)]], caption)


def training_state(subject: Subject) -> Plot | None:
    if (history := _history(subject)) is None:
        return None
    states = [name for name in STATES if name in history and history[name].notna().any()]
    if not _stops_early(subject, history):
        states = [name for name in states if name != "fails"]
    figure, axes = panels(len(states), height=1.3, top=0.12, left=0.68, between=0.68, width=PAGE)
    for panel, name in zip(axes, states):
        values = history[name].ffill()
        if decades := name in ("gradient", "damping") and (values > 0).any():
            values = values.where(values > 0)
        panel.plot(history["epoch"], values, color=BLUE, marker="o" * (len(history) < 30))
        if decades:
            logarithmic(panel.yaxis)
        else:
            whole_ticks(panel.yaxis)
        panel.set_xlim(padded(history["epoch"]))
        whole_ticks(panel.xaxis)
        name_axes(panel, "Epoch", STATES[name])
    return Plot(figure, history[["epoch", *states]], f"Training state of {_whose(subject)}.")
