"""Open annlab in the browser: drop in a table, train, read the report, and use the model.

  annlab app

  folder    where it keeps uploads/ and outputs/, and runs its commands (the current one)
  port      on 127.0.0.1 (any that is free)
  browser   false only prints the address

It works offline, and only this computer can reach it. Ctrl-C ends it; a training goes on.
"""

from dataclasses import dataclass
from importlib.util import find_spec

from annlab.cli.arguments import parse
from annlab.settings.errors import UserError


@dataclass
class AppSettings:
    folder: str = "."
    port: int = 0
    browser: bool = True


def main(arguments: list[str]) -> None:
    settings = parse(AppSettings, arguments)
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise UserError(
            "The app needs two more packages, annlab's extra `app`. Type: "
            "python -m pip install starlette uvicorn"
        )
    from annlab.app.server import serve

    serve(**vars(settings))
