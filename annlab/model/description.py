"""What a model is made of, in words."""

from annlab.io.wording import listed
from annlab.model.ensemble import Ensemble
from annlab.nn.mlp import MLP


def described(ensembles: list[Ensemble]) -> str:
    """Such as "an average of 12 tanh networks (8-12-1, 8-10-6-1)", with any other family."""
    families = list(dict.fromkeys(type(ensemble.family) for ensemble in ensembles))
    sets, parts = {ensemble.targets for ensemble in ensembles}, []
    for family in families:
        own = [ensemble for ensemble in ensembles if type(ensemble.family) is family]
        count, title, shapes = sum(len(e.weights) for e in own), family.title, ""
        if found := [e.family.architecture for e in own if isinstance(e.family, MLP)]:
            names = dict.fromkeys(name for each in found for name in each.activations[:-1])
            title = f"{'/'.join(names) or 'linear'} network"
            shapes = f" ({', '.join(dict.fromkeys(map(str, found)))})"
        if count == len(sets) and len(families) == 1:
            return f"one {title}{shapes}" + " for each target" * (count > 1)
        plural = ("es" if title.endswith("s") else "s") * (count > 1)
        total = sum(e.ensemble_weights.sum() for e in own) / len(sets)
        weight = f" with {100 * total:.1f}%" * (len(families) > 1)
        parts.append(f"{count} {title}{plural}{shapes}{weight}")
    parts[0] += " of the weight" * (len(parts) > 1)
    return f"an average of {listed(parts)}"
