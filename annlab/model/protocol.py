"""Which rows train, stop and score each model of a run."""

from dataclasses import dataclass, field

import numpy as np

from annlab.data.dataset import Grouping
from annlab.data.splits import holdout, kfold
from annlab.model.fitting import Task, architecture_of, target_sets
from annlab.model.kinds import kinds_for
from annlab.model.rows import Rows
from annlab.model.scaling import RANGES
from annlab.nn.initial import nguyen_widrow
from annlab.settings.training import Settings

MOST_FOLDED_ROWS = 3000  # above this, one hold-out scores well enough
FEWEST_HELD_GROUPS = 60  # below this, it would rest on a handful of groups
SUBSETS = ("train", "validation", "test")


@dataclass
class Protocol:
    name: str  # kfold, holdout, matlab or none
    subsets: np.ndarray  # (rows,) each row's subset or fold
    saved: Task
    # For each subset that is scored, the tasks that predict it and their rows.
    scorers: dict[str, list[tuple[Task, np.ndarray]]] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        return next(s for s in ("cv", "test", "validation", "train") if s in self.scorers)

    @property
    def tasks(self) -> list[Task]:
        scoring = [task for scorers in self.scorers.values() for task, _ in scorers]
        return list({id(task): task for task in scoring}.values())


def protocol_for(rows: Rows, grouping: Grouping, settings: Settings, seed: int) -> Protocol:
    split, everything = settings.split, np.arange(len(rows))
    units = grouping.replicates if grouping.groups is None else grouping.groups
    name, count = split.name, len(np.unique(units))
    if name == "auto":
        large = len(rows) > MOST_FOLDED_ROWS and count >= FEWEST_HELD_GROUPS
        name = "holdout" if large else "kfold" if count > 1 else "none"

    def task(train: np.ndarray, test: np.ndarray, saved: bool = False) -> Task:
        """An optimizer that stops early takes its validation rows from the training rows."""
        subsets = {"train": train, "test": test}
        twins = grouping.replicates[train]
        if settings.optimizer.stops_early and len(np.unique(twins)) > 2:
            inner = holdout(np.unique(twins, return_inverse=True)[1], split.validation, 0, seed)
            subsets |= {key: train[inner == key] for key in ("train", "validation")}
        return Task(rows, subsets, seed, saved)

    if name in ("kfold", "none"):
        saved = task(everything, everything[:0], saved=True)
        protocol = Protocol(
            name, np.full(len(rows), "train"), saved, {"train": [(saved, everything)]}
        )
        by_rows = {} if grouping.groups is None else {"cv_rows": grouping.replicates}
        for subset, together in ({"cv": units} | by_rows).items() if name == "kfold" else ():
            folds = kfold(together, split.folds, seed)
            tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
            protocol.scorers[subset] = [(task(np.delete(everything, t), t), t) for t in tests]
            if subset == "cv":
                protocol.subsets = np.char.add("fold ", (folds + 1).astype(str))
    else:
        if name == "matlab":
            start, labels = _matlab_stream(rows, settings, seed)
        else:
            start, labels = None, holdout(units, split.validation, split.test, seed)
        subsets = {key: np.flatnonzero(labels == key) for key in SUBSETS if (labels == key).any()}
        scorer = Task(rows, subsets, seed, saved=split.name != "auto", start=start)
        saved = scorer if scorer.saved else task(everything, everything[:0], saved=True)
        protocol = Protocol(name, labels, saved, {k: [(scorer, v)] for k, v in subsets.items()})
    protocol.scorers["all"] = [(protocol.saved, everything)]
    return protocol


def _matlab_stream(rows: Rows, settings: Settings, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The starting weights and then the split, from one stream, as after `rng(seed)` in MATLAB."""
    uniform = np.random.RandomState(seed or 5489).random_sample
    count, features = rows.features.shape
    kind = kinds_for(settings, count, features, saved=True)[0]
    outputs = len(target_sets(settings, rows.y.shape[1])[0])
    ranges = np.tile(RANGES.get(settings.model.scaling, (-1.0, 1.0)), (features, 1))
    start = nguyen_widrow(architecture_of(settings, kind, features, outputs), uniform, ranges)

    validation, test = (
        int(f * count + 0.5) for f in (settings.split.validation, settings.split.test)
    )
    names = ("train", "validation" if settings.optimizer.stops_early else "train", "test")
    labels = np.empty(count, "U10")
    labels[np.argsort(uniform(count))] = np.repeat(
        names, (count - validation - test, validation, test)
    )
    return start, labels
