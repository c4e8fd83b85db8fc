"""`annlab train`, called from Python."""

from annlab.api.trained import TrainedModel, load
from annlab.cli import train as verb
from annlab.settings.errors import UserError


def train(*arguments: str, module: type | str | None = None) -> TrainedModel:
    """Run `annlab train` with these arguments, and load its model; of a sweep, the best.

        train("dataset.path=mixes.xlsx", "dataset.target=Strength (MPa)", "model=quadratic")

    After `model=module`, `module` is the class again, as for `load`.
    """
    if not (folder := verb.main(list(arguments))):
        raise UserError("These arguments leave no model to load. See what was printed.")
    return load(folder, module)
