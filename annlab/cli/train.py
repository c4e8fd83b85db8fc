"""Train a model."""

from datetime import datetime
from pathlib import Path

from annlab.cli.arguments import parse
from annlab.settings.training import Settings


def main(arguments: list[str]) -> None:
    folder = Path(f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}")
    rest = []
    for argument in arguments:
        key, _, text = argument.partition("=")
        if key == "hydra.run.dir":
            folder = Path(text)
        else:
            rest.append(
                f"{key}.name={text}" if key in ("dataset", "optimizer", "split") else argument
            )
    settings = parse(Settings, rest)
    from annlab.data.load import load_dataset
    from annlab.model.file import save_run
    from annlab.model.validation import train_run

    save_run(train_run(load_dataset(settings.dataset), settings), folder)
    print(folder)
