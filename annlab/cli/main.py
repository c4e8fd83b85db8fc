"""annlab turns a table of measurements into a validated, explained neural network.

  annlab design   "factors.pH=[3,9]" "factors.dose=[0.5,2.5]" responses=removal output=plan.xlsx
  annlab train    dataset.path=mixes.xlsx dataset.target=strength
  annlab predict  run=DIR input=new.csv output=out.csv
  annlab explain  run=DIR
  annlab optimize run=DIR maximize=strength output=best.csv
  annlab export   run=DIR format=python|matlab|excel|onnx|latex|weights output=PATH
  annlab import   input=workspace.mat output=DIR
  annlab app      (in the browser, without typing)

To try it on a built-in table: annlab train dataset=concrete
For a verb's settings:         annlab VERB --help
"""

import gc
import io
import os
import signal
import sys
from importlib import import_module

from annlab.settings.errors import OUT_OF_MEMORY, UserError, is_out_of_memory, unknown

VERBS = ("design", "train", "predict", "explain", "optimize", "export", "import", "app")
HELP = {"--help", "-h", "help"}


def main(arguments: list[str] | None = None) -> int:
    """Run a verb, by default the process's own. Returns the exit status."""
    if arguments is None:
        return run_as_process(sys.argv[1:])
    try:
        _dispatch(*arguments)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        print(f"Error: {OUT_OF_MEMORY}", file=sys.stderr)
        return 1
    return 0


def run_as_process(arguments: list[str]) -> int:
    """`main`, with the changes that only the owner of a process may make."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C
    # The libraries' imports make a million objects that live to the end. Searching them for
    # garbage, again and again and once more at exit, would take as long as a small fit.
    gc.set_threshold(200_000)
    try:
        return main(arguments)
    except BrokenPipeError:  # as after `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        gc.freeze()


def _dispatch(verb: str = "--help", *arguments: str) -> None:
    if verb in HELP:
        return _dispatch(arguments[0], "--help") if arguments else print(__doc__, end="")
    if verb == "--version":
        return print("annlab", import_module("importlib.metadata").version("annlab"))
    if verb in ("-sc", "--shell-completion"):  # the shell asks without a verb
        words = os.environ.get("COMP_LINE", "annlab train ").split(" ")
        if words[1:2] == ["train"] and words[2:]:
            return _dispatch("train", verb, *arguments)
        return print(*VERBS * (len(words) < 3), sep="\n")
    if "=" in verb:
        raise UserError(f"A verb comes first, as in: annlab train {verb}")
    if verb not in VERBS:
        raise unknown("verb", verb, VERBS)
    module = import_module(f"annlab.cli.{verb.replace('import', 'import_')}")
    if HELP.intersection(arguments):
        return print(str(module.__doc__).rstrip())
    return module.main(list(arguments))
