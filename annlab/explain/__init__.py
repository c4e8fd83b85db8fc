"""What a model has learnt: each method returns a DataFrame.

The first argument is a fitted `Regressor`, what `annlab.load` returns, or a run's folder.
"""

from annlab.explain.correlation import pearson as _pearson
from annlab.explain.curves import conditions_of as _conditions_of
from annlab.explain.curves import curves as _curves
from annlab.explain.derivatives import derivatives as _derivatives
from annlab.explain.derivatives import pad as _pad
from annlab.explain.held import held_values as _held_values
from annlab.explain.importance import importances, ranking
from annlab.explain.interactions import interactions as _interactions
from annlab.explain.linear import regression as _regression
from annlab.explain.permutation import permutation as _permutation
from annlab.explain.profiles import profiles as _profiles
from annlab.explain.response_surface import response_surface, surface_comparison
from annlab.explain.shapley import shapley as _shapley
from annlab.explain.shapley import shapley_values as _shapley_values
from annlab.explain.sources import of_any_model, of_any_run
from annlab.explain.surfaces import surfaces as _surfaces
from annlab.explain.weights import garson as _garson
from annlab.explain.weights import olden as _olden

conditions_of = of_any_model(_conditions_of)
curves = of_any_model(_curves)
derivatives = of_any_model(_derivatives)
garson = of_any_model(_garson)
held_values = of_any_model(_held_values)
interactions = of_any_model(_interactions)
olden = of_any_model(_olden)
pad = of_any_model(_pad)
pearson = of_any_run(_pearson, lambda data: (data.coded, data.grouping.clusters))
permutation = of_any_model(_permutation)
profiles = of_any_model(_profiles)
regression = of_any_run(_regression, lambda data: (data.x, data.grouping.groups))
shapley = of_any_model(_shapley)
shapley_values = of_any_model(_shapley_values)
surfaces = of_any_model(_surfaces)

__all__ = [
    "conditions_of",
    "curves",
    "derivatives",
    "garson",
    "held_values",
    "importances",
    "interactions",
    "olden",
    "pad",
    "pearson",
    "permutation",
    "profiles",
    "ranking",
    "regression",
    "response_surface",
    "shapley",
    "shapley_values",
    "surface_comparison",
    "surfaces",
]
