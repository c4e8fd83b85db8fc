"""What can be chosen by name, and where each choice is defined. See docs/extending.md.

They are imported on first use, so that a mistyped name is answered before torch loads.
"""

FAMILIES = {
    "auto": "annlab.nn.mlp:MLP",
    "mlp": "annlab.nn.mlp:MLP",
    "linear": "annlab.nn.polynomial:Linear",
    "quadratic": "annlab.nn.polynomial:ChosenQuadratic",
    "gp": "annlab.nn.gaussian_process:GaussianProcess",
    "bounded_gp": "annlab.nn.bounded_process:BoundedProcess",
    "module": "annlab.nn.user_module:UserModule",
}
OPTIMIZERS = {
    "bayes": "annlab.optim.optimizers:BAYES",
    "lm": "annlab.optim.optimizers:LM",
    "gauss_newton": "annlab.optim.optimizers:GAUSS_NEWTON",
    "scg": "annlab.optim.optimizers:SCG",
    "adam": "annlab.optim.optimizers:ADAM",
    "trainlm": "annlab.optim.optimizers:TRAINLM",
    "trainbr": "annlab.optim.optimizers:TRAINBR",
    "trainscg": "annlab.optim.optimizers:SCG",
}
IMPORTANCES = {
    "pearson": "annlab.explain.correlation:PEARSON",
    "garson": "annlab.explain.weights:GARSON",
    "olden": "annlab.explain.weights:OLDEN",
    "pad": "annlab.explain.derivatives:PAD",
    "pad_mean": "annlab.explain.derivatives:PAD_MEAN",
    "permutation": "annlab.explain.permutation:PERMUTATION",
    "shapley": "annlab.explain.shapley:SHAPLEY",
}
