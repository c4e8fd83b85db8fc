"""Which rows train, stop and score each model of a run."""

from dataclasses import dataclass, replace

import numpy as np

from annlab.data.dataset import Grouping
from annlab.data.designs import runs_of
from annlab.data.splits import holdout, kfold
from annlab.fitting.candidates import Shape, candidates_for
from annlab.fitting.choose import optimizer_of
from annlab.fitting.samples import Samples
from annlab.fitting.task import Task
from annlab.model.scaling import RANGES
from annlab.nn.architecture import Architecture
from annlab.nn.initial import nguyen_widrow
from annlab.settings.training import Settings

MOST_FOLDED_ROWS = 3000  # above this, one hold-out scores well enough
FEWEST_HELD_GROUPS = 60  # below this, it would rest on a handful of groups
HELD_OUT = ("cv", "test", "validation")  # the subsets that can be the headline, the best first


@dataclass(frozen=True)
class Protocol:
    name: str  # kfold, holdout, matlab or none
    subsets: np.ndarray  # (rows,) each row's subset or fold
    saved: Task
    # For each subset that is scored, the tasks that predict it and their rows.
    scorers: dict[str, list[tuple[Task, np.ndarray]]]

    @property
    def headline(self) -> str:
        return next(subset for subset in (*HELD_OUT, "train") if subset in self.scorers)

    @property
    def tasks(self) -> list[Task]:
        return list(dict.fromkeys(task for each in self.scorers.values() for task, _ in each))

    @property
    def seen(self) -> np.ndarray:
        """The rows that shaped the saved model."""
        return np.concatenate([rows for key, rows in self.saved.subsets.items() if key != "test"])

    def fitted_by(self, task: Task) -> np.ndarray:
        """The rows for a task's simple rivals, which need none set aside to stop them."""
        if self.name != "kfold":
            return task.subsets["train"]
        return np.delete(np.arange(len(task.rows)), task.subsets["test"])

    def for_scores_only(self) -> "Protocol":
        """Without the saved model, unless the headline needs it."""
        others = {k: v for k, v in self.scorers.items() if v[0][0] is not self.saved}
        return replace(self, scorers=others or self.scorers)

    def for_saved_model_only(self) -> "Protocol":
        own = {k: v for k, v in self.scorers.items() if v[0][0] is self.saved}
        return replace(self, scorers={"train": own["all"]} | own)


def protocol_for(
    rows: Samples, grouping: Grouping, settings: Settings, seed: int, inputs: int
) -> Protocol:
    """With `split=auto` or `kfold`, the saved model trains on all rows and others score it.

    The families have so many `inputs`.
    """
    split, everything = settings.split, np.arange(len(rows))
    clusters = grouping.clusters
    name, count, size = split.name, len(np.unique(clusters)), len(np.unique(grouping.replicates))
    if name == "auto":
        large = len(rows) > MOST_FOLDED_ROWS and count >= FEWEST_HELD_GROUPS
        name = "holdout" if large else "kfold" if count > 1 else "none"

    def task(test: np.ndarray, scorers: int) -> Task:
        """On all other rows. An optimizer that stops early takes its validation rows from those."""
        train = np.delete(everything, test)
        subsets = {"train": train, "test": test}
        distinct, twins = np.unique(grouping.replicates[train], return_inverse=True)
        if optimizer_of(settings).stops_early and len(distinct) > 2:
            inner = holdout(twins, split.validation, 0, seed)
            subsets |= {key: train[inner == key] for key in ("train", "validation")}
        return Task(rows, subsets, seed, size, scorers)

    saved, labels = task(everything[:0], 0), np.full(len(rows), "train")
    scorers = {"train": [(saved, everything)]}
    if name == "kfold":
        singly = rows.designed and split.name == "auto"
        folds = {"cv": runs_of(clusters) if singly else kfold(clusters, split.folds, seed)}
        if grouping.groups is not None:
            folds["cv_rows"] = kfold(grouping.replicates, split.folds, seed)
        tests = {key: [np.flatnonzero(f == i) for i in np.unique(f)] for key, f in folds.items()}
        total = sum(map(len, tests.values()))
        scorers |= {
            key: [(task(test, total), test) for test in each] for key, each in tests.items()
        }
        labels = np.char.add("fold ", (folds["cv"] + 1).astype(str))
    elif name != "none":
        if name == "matlab":
            start, labels = _matlab_stream(rows, size, settings, seed, inputs)
        else:
            start, labels = None, holdout(clusters, split.validation, split.test, seed)
        used = [key for key in ("train", "validation", "test") if key in labels]
        subsets = {key: np.flatnonzero(labels == key) for key in used}
        scorer = Task(rows, subsets, seed, size, int(split.name == "auto"), start)
        scorers = {key: [(scorer, held)] for key, held in subsets.items()}
        saved = saved if scorer.scorers else scorer
    return Protocol(name, labels, saved, scorers | {"all": [(saved, everything)]})


def _matlab_stream(
    rows: Samples, size: int, settings: Settings, seed: int, features: int
) -> tuple[np.ndarray, np.ndarray]:
    """The starting weights and then the split, from one stream, as after `rng(seed)` in MATLAB."""
    uniform = np.random.RandomState(seed or 5489).random_sample
    count = len(rows)
    shape = Shape(size, features, rows.y.shape[1] if settings.model.shared else 1)
    hidden = candidates_for(settings, shape)[0].hidden
    sizes = features, *hidden, shape.outputs
    architecture = Architecture(sizes, settings.model.activations(len(hidden)))
    ranges = np.tile(RANGES.get(settings.model.scaling, (-1.0, 1.0)), (features, 1))
    start = nguyen_widrow(architecture, uniform, ranges)

    validation, test = (
        int(f * count + 0.5) for f in (settings.split.validation, settings.split.test)
    )
    names = ("train", "validation" if optimizer_of(settings).stops_early else "train", "test")
    labels = np.empty(count, "U10")
    labels[np.argsort(uniform(count))] = np.repeat(
        names, (count - validation - test, validation, test)
    )
    return start, labels
