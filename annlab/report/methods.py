"""A methods paragraph, from what this run's settings and model hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import Literal

import numpy as np

from annlab.constraints.setting import in_brief
from annlab.fitting.choose import family_of, merges_replicates, optimizer_of
from annlab.fitting.extremes import WEIGHT
from annlab.io.wording import counted, listed
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.model.surfaces import surfaces_of
from annlab.nn.mlp import MLP
from annlab.optim.optimizers import DIRECT
from annlab.report.labels import number, plain, plain_names
from annlab.report.response_surface import methods as surface_methods
from annlab.settings.activations import activation_name
from annlab.validation.held_out import by_runs, is_rescored

SCALINGS = {
    "standard": "standardised to zero mean and unit variance",
    "minmax": "scaled to the range −1 to 1",
    "unit": "scaled to the range 0 to 1",
}


def methods(run: Run) -> str:
    parts = [_data(run), *_formulas(run.model), _form(run), *_knowledge(run.model), *_bounds(run)]
    if is_rescored(run):
        parts.append(
            "It was trained elsewhere and only scored here, so the scores are on unseen rows only "
            "if these rows played no part in its training."
        )
    else:
        parts += [_scaling(run), _training(run), *_exclusions(run), _validation(run)]
        parts += surface_methods(surfaces_of(run))
    software = f"annlab {version('annlab')} and PyTorch {version('torch').partition('+')[0]}"
    parts += [_intervals(run), f"The analysis used {software}."]
    return " ".join(sentence for sentence in parts if sentence)


def _data(run: Run) -> str:
    dataset, inputs = run.dataset, run.model.encoding.inputs
    names = plain_names([*dataset.x, *dataset.y])
    text = (
        f"{counted(len(dataset.x), 'row')} of {'simulated ' * dataset.simulated}data"
        f"{f' ({dataset.source})' * bool(dataset.source)} were used to "
        f"{'score a model of' if is_rescored(run) else 'model'} "
        f"{listed([names[name] for name in dataset.y])} from {counted(len(inputs), 'input')} "
        f"({listed([names[name] for name in dataset.x], 15)})."
    )
    if categories := [f"{names[c.name]}, {len(c.levels)} levels" for c in inputs if c.levels]:
        text += f" Categories ({'; '.join(categories)}) were one-hot encoded."
    if dataset.weights is not None and run.settings.dataset.weight:
        text += f" In training, rows were weighted by {run.settings.dataset.weight}."
    return " ".join([text, *_blanks(run, names)])


def _blanks(run: Run, names: dict[str, str]) -> Iterator[str]:
    def of(*meanings: str) -> str:
        blanks = run.dataset.blanks.meanings
        return listed([names[n] for n, blank in blanks.items() if blank.meaning in meanings], 15)

    if of("zero"):
        yield f"Empty cells of {of('zero')} were taken to be zero."
    if of("absent"):
        yield f"Where {of('absent')} did not apply, the median stood in."
    if of("unknown", "own"):
        yield (
            f"Missing values of {of('unknown', 'own')} were estimated from the other inputs, "
            "without the target, by similar rows and chained ridge regressions. In training, rows "
            "with estimates were weighted by the inverse of their error variance."
        )
    if of("own"):
        yield f"An indicator of missing values was a further input for {of('own')}."


def _formulas(model: Model) -> Iterator[str]:
    if derived := [f"{name} = {formula}" for name, formula in model.expansion.derived.items()]:
        yield f"From these the model computes further inputs: {'; '.join(derived)}."
    if texts := model.domain and model.domain.setting:
        yield f"The inputs were taken to obey: {in_brief(texts)}."


def _knowledge(model: Model) -> Iterator[str]:
    names = plain_names([*model.encoding.names, *model.targets])
    inputs: dict[tuple[str, int], list[str]] = defaultdict(list)
    for each in model.directions:
        inputs[each.target, each.sign].append(names[each.input])
    if trends := [
        f"{names[target]} never {'falls' if sign > 0 else 'rises'} with {listed(own, 15)}"
        for (target, sign), own in inputs.items()
    ]:
        yield (
            "The prediction was constrained to be monotone within the inputs' ranges, as checked "
            f"by a numerical search: {'; '.join(trends)}."
        )
    if model.known:
        yield f"The model's form imposes known values exactly: {'; '.join(map(str, model.known))}."


def _form(run: Run) -> str:
    if len((model := run.model).families) == 1:
        return _of_one_family(model)
    details = {e.family.title: e.family.details for e in model.ensembles if not e.is_network}
    left_out = "rows" if run.dataset.grouping.groups is None else "rows and whole groups"
    return (
        f"The model is {model.describe()}, according to their approximate errors on {left_out} "
        "left out. " + " ".join(f"It uses a {title}{text}." for title, text in details.items())
    )


def _of_one_family(model: Model) -> str:
    sets = {ensemble.targets for ensemble in model.ensembles}
    count = sum(len(ensemble.weights) for ensemble in model.ensembles)
    found: dict[str, Counter[str]] = defaultdict(Counter)  # networks' shapes, by their activations
    for ensemble in model.ensembles:
        if isinstance(family := ensemble.family, MLP):
            *hidden, last = family.architecture.activations
            layers = (
                f"{'/'.join(dict.fromkeys(hidden))} hidden units" if hidden else "no hidden layer"
            )
            found[f"{layers} and a {last} output"][str(family.architecture)] += len(
                ensemble.weights
            )
    shapes = "; ".join(
        listed([f"{n} of shape " * (n < count) + shape for shape, n in counts.items()], 20)
        + f", with {units}"
        for units, counts in found.items()
    )
    weighted = any(
        np.ptp(np.concatenate([e.ensemble_weights for e in model.ensembles if e.targets == part]))
        > 1e-9
        for part in sets
    )
    if not found:
        text = f"The model is {model.describe()}{model.families[0].details}"
    elif count == len(sets):
        text = f"The model is one feed-forward network{' for each target' * (count > 1)} ({shapes})"
    else:
        text = f"The model is {'a weighted' if weighted else 'an'} average of {count} feed-forward "
        text += f"networks{', each serving one target' * (len(sets) > 1)} ({shapes})"
    return text + ", weighted by their approximate leave-one-out errors" * weighted + "."


def _bounds(run: Run) -> Iterator[str]:
    for target, (low, high) in zip(run.model.targets, run.model.bounds.T):
        ends = [f"at {word} {number(end, 6)}"
                for word, end in (("least", low), ("most", high)) if np.isfinite(end)]  # fmt: skip
        if ends:
            yield f"Predictions of {plain(target)} were clipped to {' and '.join(ends)}."


def _scaling(run: Run) -> str:
    model, settings = run.model, run.settings.model
    rows = "all rows" if run.split == "matlab" else "the training rows"
    bounded = activation_name(settings.output_activation) != "linear"
    text = f"Numeric inputs{' and targets' * (not bounded)} were {SCALINGS[settings.scaling]} over "
    text += f"{rows}{', and targets into the range of the output activation' * bounded}."
    warped = [
        {name for name, place in model.expanded.slices.items() if e.inputs.knee[place].any()}
        | {model.targets[place] for place, knee in zip(e.targets, e.outputs.knee) if knee}
        for e in model.ensembles
    ]
    columns = plain_names([*model.expanded.names, *model.targets])
    if names := [text for name, text in columns.items() if name in set.union(*warped)]:
        some = ", in some of its members," if any(w != warped[0] for w in warped) else ""
        text += f" Before that{some} {listed(names, 15)} passed through an inverse hyperbolic sine."
    return text


def _training(run: Run) -> str:
    optimizer, found = run.settings.optimizer, run.metrics["model"]
    method = optimizer_of(run.settings)
    trained = "The networks' training" if len(run.model.families) > 1 else "Training"
    text = (
        f"{trained} minimised the squared error by {method.description.format(**vars(optimizer))}"
    )
    epochs = f", for {'up to ' * (found['networks'] > 1)}{counted(found['epochs'], 'epoch')}"
    text += epochs * (method is not DIRECT) + "."
    if method.stops_early and any("validation" in h for h in run.history.values()):
        rows = "the validation rows"
        if "validation" not in run.predictions:
            rows = f"{run.settings.split.validation:.0%} of the training rows, set aside,"
        text += (
            f" It was to stop once the error on {rows} had not improved for "
            f"{counted(optimizer.max_fail, 'epoch')}, and the best weights were kept."
        )
    if optimizer.goal:
        text += f" A training MSE of {number(optimizer.goal)} would also end it."
    if found["networks"] > len(run.model.targets) and family_of(run.settings) is MLP:
        text += (
            " Several candidate networks were trained, and the model keeps those with the least "
            "approximate leave-one-out error."
        )
    replicates = run.dataset.grouping.replicates
    if merges_replicates(run.settings) and len(np.unique(replicates)) < len(replicates):
        text += " Rows with equal inputs were fitted as their mean, weighted by their number"
        text += ", except at a setting that was repeated more than most" * run.dataset.designed
        text += "."
    return text + " Training was interrupted before its end." * run.metrics["interrupted"]


def _exclusions(run: Run) -> list[str]:
    sentences: dict[Literal["outliers", "extremes"], str] = {
        "outliers": "Training left out {} as outlying ({}); the scores count every row.",
        "extremes": "Training kept {} found extreme ({})."
        + f" Such rows got {WEIGHT:g} times the weight if that fitted them and lowered the error."
        * (optimizer_of(run.settings).uses_prior and family_of(run.settings).robust),
    }
    return [
        sentence.format(
            f"{counted(len(rows), 'value')} of {plain(target)}",
            f"{'row' if len(rows) == 1 else 'rows'} {listed([str(row) for row in rows])}",
        )
        for key, sentence in sentences.items()
        for target, rows in run.metrics.get(key, {}).items()
    ]


def _validation(run: Run) -> str:
    dataset, split, metrics = run.dataset, run.settings.split, run.metrics
    groups, replicates = dataset.grouping.groups, dataset.grouping.replicates
    together = ""
    if groups is not None:
        column = f" by {dataset.grouping.column}" if dataset.grouping.column else ""
        together = f", keeping whole each of the {len(np.unique(groups))} groups of rows{column}"
    elif len(np.unique(replicates)) < len(replicates):
        together = ", keeping rows with equal inputs together"

    if run.headline == "train":
        text = "No rows were scored apart from the training, so the scores describe the fit alone."
    elif run.split == "kfold":
        how = f"{len(run.folds)}-fold cross-validation{together}"
        if by_runs(run):
            how = f"leaving out each of the design's {len(run.folds)} runs in turn"
        text = (
            f"Accuracy was estimated by {how}; scaling "
            "and training were repeated within each fold, and the saved model was fitted to all "
            "rows."
        )
        sizes = [sum(len(e.weights) for e in m.ensembles) for m in (run.model, run.folds[0].model)]
        text += " The folds' models were averages of fewer members." * (sizes[1] < sizes[0])
        if "cv_rows" in run.predictions:
            text += " A second cross-validation held out single points of known groups."
    else:
        names = {"train": "training", "validation": "validation", "test": "test"}
        sizes = [(run.subsets == subset).sum() for subset in names]
        parts = listed([f"{size:,} {name}" for size, name in zip(sizes, names.values()) if size])
        how = ", as MATLAB's fitnet does" if run.split == "matlab" else together
        text = f"The rows were divided at random into {parts} rows{how}."
        if split.name == "auto":
            text += " After scoring, the saved model was fitted anew to all rows."
    if "external" in run.predictions and dataset.external:
        text += f" The saved model was also scored on {len(dataset.external.x):,} external rows."
    if metrics["baselines"]:
        text += " The mean, a linear fit and a quadratic fit were scored on the same held-out rows."
    if "scrambled" in metrics:
        text += " As a control, the procedure was repeated with the targets shuffled."
    if "repeats" in metrics:
        seeds = metrics["repeats"]["seeds"]
        return f"{text} It was all run with seeds {seeds[0]} to {seeds[-1]}; the first is shown."
    return f"{text} The random seed was {run.settings.seed}."


def _intervals(run: Run) -> str:
    if run.model.calibration is None:
        return ""
    spread = ", the spread between the model's members" * (run.metrics["model"]["networks"] > 1)
    return (
        f"The 95% prediction intervals combine the noise{spread} and the Laplace approximation of "
        "the weights' uncertainty. They are scaled by a conformal quantile of errors on "
        "rows held out of training."
    )
