"""`python scripts/train.py ...` is `annlab train ...`, which calls `@hydra.main`."""

import sys

from annlab.cli.main import run_as_process

if __name__ == "__main__":
    sys.exit(run_as_process(["train", *sys.argv[1:]]))
