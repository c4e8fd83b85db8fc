"""How much less sure a prediction is for each number that its row lacks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from annlab.data.encoding import Encoding
from annlab.data.filling import Filling


def blank_variances(
    forward: Callable[[Tensor], Tensor], filling: Filling, encoding: Encoding, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each blank's row and place, and (blanks, targets) the variance that it adds.

    That is the mean squared change of the prediction over the values that the blank may hide, by
    a three-point Gauss-Hermite rule. A number that does not apply hides none.
    """
    gaps = encoding.gaps(features) & np.isfinite(features).all(axis=1, keepdims=True)
    rows, places = np.nonzero(gaps)
    if not len(rows):
        return rows, places, forward(torch.tensor(features[:1])).detach().numpy()[:0]
    lacking, owners = np.unique(rows, return_inverse=True)
    points = (
        filling.filled(features[lacking]),
        *filling.alternatives(features[lacking], gaps[lacking]),
    )
    with torch.no_grad():
        middle, *ends = (forward(torch.from_numpy(each)).numpy() for each in points)
    return rows, places, np.nan_to_num(sum((end - middle[owners]) ** 2 for end in ends) / 6)
