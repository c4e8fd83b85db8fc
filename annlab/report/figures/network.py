"""A diagram of the network that a paper prints, and whose weights a referee can be given."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from annlab.io.wording import counted, listed
from annlab.nn.mlp import MLP
from annlab.report.figures.plot import Plot
from annlab.report.labels import label, plain
from annlab.report.printed import MOST_NODES, Printed
from annlab.report.style import BLUE, INK, PAGE, RED, add_legend, fitted, panels


def network(shown: Printed) -> Plot:
    model = shown.network
    (ensemble,) = model.ensembles
    assert isinstance(ensemble.family, MLP)
    architecture = ensemble.family.architecture
    layers = [(weights, biases) for weights, biases, _ in ensemble.layers(0)]
    features = [
        name if level is None else f"{name} = {level}" for name, level in model.expanded.features
    ]
    hidden = [[f"layer {i} unit {j + 1}" for j in range(size)]
              for i, size in enumerate(architecture.sizes[1:-1], 1)]  # fmt: skip
    names = [features, *hidden, [model.targets[place] for place in ensemble.targets]]
    strengths = [np.abs(weights).sum(axis=1) for weights, _ in layers] + [np.ones(len(names[-1]))]
    kept = [np.sort(np.argsort(-s, kind="stable")[:MOST_NODES]) for s in strengths]
    tallest = max(map(len, kept))
    figure, (panel,) = panels(height=max(0.15 * tallest, 0.9), width=PAGE, left=2.15, right=1.65)
    heights = [(len(k) - 1) / 2 - np.arange(len(k)) for k in kept]
    heights = [h * min(tallest / len(h), 1.8) for h in heights]

    for depth, (weights, _) in enumerate(layers):
        drawn = weights[np.ix_(kept[depth], kept[depth + 1])].ravel()
        size = np.abs(drawn) / (np.abs(drawn).max() or 1)
        lines = [[(depth, a), (depth + 1, b)] for a in heights[depth] for b in heights[depth + 1]]
        colours = [to_rgba(BLUE if w > 0 else RED, 0.25 + 0.6 * s) for w, s in zip(drawn, size)]
        panel.add_collection(LineCollection(lines, colors=colours, linewidths=0.2 + 1.3 * size))
    for depth, (size, ys) in enumerate(zip(architecture.sizes, heights)):
        panel.plot(np.full(len(ys), depth), ys, "o", color="white", markeredgecolor=INK,
                   markeredgewidth=0.7, markersize=7, clip_on=False)  # fmt: skip
        role = counted(size, f"{architecture.activations[depth - 1]} unit" if depth else "input")
        note = f"\n({len(ys)} drawn)" if len(ys) < size else ""
        panel.text(depth, -0.05, role + note, ha="center", va="top",
                   transform=panel.get_xaxis_transform())  # fmt: skip
    for end, side, room, lines_of_text in ((0, -1, 2.0, 1), (len(layers), 1, 1.35, 2)):
        for node, y in zip(kept[end], heights[end]):
            text = fitted(label(names[end][node]), room, lines_of_text)
            panel.annotate(text, (end, y), (7 * side, 0), textcoords="offset points", va="center",
                           ha="left" if side > 0 else "right", size=7)  # fmt: skip
    panel.set(xlim=(0, len(layers)), ylim=(-tallest / 2, tallest / 2))
    panel.set_axis_off()
    keys = {"Positive weight": Line2D([], [], color=BLUE), "Negative": Line2D([], [], color=RED)}
    add_legend(figure, keys, left=2.15)

    numbers = pd.concat(
        pd.DataFrame(np.vstack(layer), pd.Index([*names[depth], "bias"], name="from"))
        .set_axis(pd.Index(names[depth + 1], name="to"), axis=1)
        .stack()
        .rename("weight")
        .reset_index()
        for depth, layer in enumerate(layers)
    )
    caption = f"The network for {listed([plain(name) for name in model.targets])} ({architecture})"
    caption += ", which stands in for the model's average in print." if shown.stands_in else "."
    caption += " Thicker lines are larger weights within their layer. Biases are not drawn."
    if max(architecture.sizes) > MOST_NODES:
        caption += f" Of a wide layer, the {MOST_NODES} nodes with the largest weights are drawn."
    return Plot(figure, numbers, caption)
