"""The terms of the polynomial that a design is planned for.

They are in the free factors. For a mixture, these span the same surfaces as Scheffé's model.
"""

from itertools import combinations

import numpy as np

from annlab.design.planning.region import Region
from annlab.settings.plan import MODELS

DESCRIPTIONS = {
    "linear": "the main effects",
    "interactions": "the main effects and two-factor interactions",
    "quadratic": "the full quadratic",
}


class Terms:
    """Each column is the product of two of: a constant, a coded number, a category's contrast."""

    def __init__(self, region: Region, model: str) -> None:
        if region.equations and model == "interactions":  # the solved factor's bring in the squares
            model = "quadratic"
        self.region, self.model = region, model
        self.description = f"a {model} surface" if region.equations else DESCRIPTIONS[model]
        factors = {place: region.factors[place] for place in region.free}
        own, width = {}, 1
        for place, factor in factors.items():
            own[place] = range(width, width := width + max(len(factor.labels) - 1, 1))
        terms: list[tuple[int, ...]] = [(place,) for place in factors]
        if MODELS.index(model) > 0:
            terms += combinations(factors, 2)
        if model == "quadratic":
            terms += [(place, place) for place, each in factors.items() if not each.labels]
        columns = [
            (term, first, second)
            for term in terms
            for first in own[term[0]]
            for second in (own[term[1]] if term[1:] else [0])
        ]
        self.owners = [(), *(term for term, _, _ in columns)]  # of each column: its factors
        self._pairs = np.array([(0, 0), *(pair for _, *pair in columns)]).T

    def __len__(self) -> int:
        return len(self.owners)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, columns) the model matrix."""
        parts = [np.ones(len(points))]
        for place in self.region.free:
            factor, values = self.region.factors[place], points[:, place]
            if factor.labels:
                parts += [1.0 * (values == level) - (values == 0) for level in factor.levels[1:]]
            else:
                parts.append(factor.coded(values))
        simple = np.column_stack(parts)
        return simple[:, self._pairs[0]] * simple[:, self._pairs[1]]

    def name(self, term: tuple[int, ...]) -> str:
        names = [self.region.factors[place].name for place in term]
        return f"{names[0]}^2" if len(set(term)) < len(term) else " * ".join(names)

    def orthonormal(self) -> np.ndarray:
        """(columns, rank) makes them uncorrelated over the region, with a mean square of 1.

        Then the mean variance of a prediction is the trace of the inverse information.
        """
        matrix = self(self.region.cloud)
        _, sizes, axes = np.linalg.svd(matrix / np.sqrt(len(matrix)), full_matrices=False)
        kept = sizes > 1e-11 * sizes[0]
        return axes[kept].T / sizes[kept]
