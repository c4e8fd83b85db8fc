"""What is said beside a prediction. Each is (rows,) of text, with "" where there is nothing."""

from collections.abc import Sequence

import numpy as np

from annlab.model.outlier import Outlier


def joined(notes: np.ndarray, more: np.ndarray | str) -> np.ndarray:
    return notes.astype(object) + np.where((notes != "") & (more != ""), "; ", "") + more


def near_outliers(outliers: Sequence[Outlier], features: np.ndarray) -> np.ndarray:
    notes = np.full(len(features), "", object)
    for outlier in outliers:
        near = outlier.near(features)
        notes[near] = joined(notes[near], f"near {outlier}")
    return notes


def clipped(targets: Sequence[str], predicted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """From predictions (rows, targets) and their bounds (2, targets)."""
    notes = np.full(len(predicted), "", object)
    for target, values, ends in zip(targets, predicted.T, bounds.T):
        for bound in ends:
            text = f"{target} was clipped to {bound:g}; dataset.bounds=none lifts that limit"
            notes = joined(notes, np.where(values == bound, np.array(text, object), ""))
    return notes
