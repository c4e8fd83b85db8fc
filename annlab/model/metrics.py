"""What metrics.json holds."""

from typing import Any, NotRequired, TypedDict

Score = dict[str, Any]  # `n`, and each of validation.scores.SCORES or None where it is undefined
Scores = dict[str, dict[str, Score]]  # by target, then by subset or baseline


class ModelSummary(TypedDict):
    description: str
    networks: int
    weights: int
    # The rest is known only to the run that trained the model.
    family: NotRequired[str]
    optimizer: NotRequired[str | None]  # None if the weights are solved for directly
    epochs: NotRequired[int]
    best_epoch: NotRequired[int]
    stops: NotRequired[dict[str, int]]  # how many members stopped for each reason


class Repeats(TypedDict):
    seeds: list[int]
    targets: Scores  # in place of each number, its `mean`, `std` and `values` over the seeds


class SelectionScore(TypedDict):
    subset: str | None  # None if only test rows are held out, which must never choose a model
    rows: str  # a checksum, equal for runs that are scored on the same rows
    weights: int  # of the largest member
    targets: dict[str, Score]  # the `rmse`, its standard `error`, and the target's `deviation`


class Metrics(TypedDict):
    format: int
    headline: str  # the subset whose scores are quoted
    simulated: bool
    source: str
    split: str
    grouping: str
    targets: Scores
    baselines: Scores
    model: ModelSummary
    interrupted: NotRequired[bool]  # set once training has ended
    outliers: NotRequired[dict[str, list[int]]]  # row numbers by target
    extremes: NotRequired[dict[str, list[int]]]
    declared: NotRequired[Scores]  # the headline's, as each kind of declaration is added
    denials: NotRequired[list[str]]  # of declarations, by the rows
    repeats: NotRequired[Repeats]
    scrambled: NotRequired[dict[str, Score]]  # by target, after shuffling it
    standing: NotRequired[SelectionScore]
    selected: NotRequired[str]  # the caveat on a sweep's best run
