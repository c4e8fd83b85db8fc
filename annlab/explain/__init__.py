"""What a model has learnt: each method takes (model, table) and returns a DataFrame."""

from annlab.explain.correlation import pearson
from annlab.explain.curves import curves
from annlab.explain.derivatives import derivatives, pad
from annlab.explain.held import held_values
from annlab.explain.importance import importances, ranking
from annlab.explain.interactions import interactions
from annlab.explain.linear import regression
from annlab.explain.permutation import permutation
from annlab.explain.profiles import profiles
from annlab.explain.response_surface import response_surface, surface_comparison
from annlab.explain.shapley import shapley, shapley_values
from annlab.explain.surfaces import surfaces
from annlab.explain.weights import garson, olden

__all__ = [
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
