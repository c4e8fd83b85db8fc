"""Train a model, score it on rows that it did not see, and write a report.

  annlab train dataset.path=mixes.xlsx "dataset.target=Strength (MPa)"
  annlab train dataset=concrete model.hidden=19 optimizer=lm
  annlab train -m dataset=concrete "model.hidden=range(2,21)"       a sweep, with a leaderboard

  dataset.path, .target      your file, and the column or [columns] to predict
  dataset.inputs, .ignore    by default the inputs are all other columns that can be
  dataset.include            columns to use as inputs, although annlab would leave them out
  dataset.group              the column that marks rows of one experiment: auto, a name or none
  dataset.order              along what neighbours depend: auto, a column, rows or none
  dataset.block              the column that marks a design's blocks: auto, a name or none
  dataset.derived            inputs to compute, as "dataset.derived={wc: water / cement}"
  dataset.constraints        auto, none, or what inputs obey: "dataset.constraints=[a + b <= 100]"
  dataset                    built in: concrete, plastic_blends; simulated: pet_concrete,
                             plastic_pyrolysis, phenol_fenton; or your configs/dataset/NAME.yaml
  model                      auto, mlp, linear, quadratic, gp, bounded_gp, fitnet, or module:
                             a class, with model._target_=my_package.MyNet and +model.KEY=VALUE
  model.hidden               of mlp: auto, 19 or [15,10]
  model.reduce               of a response surface: remove the terms with p above this, as 0.05
  optimizer                  bayes, lm, gauss_newton, scg, adam, trainlm, trainbr
  split                      auto, kfold, holdout
  experiment                 matlab replays fitnet; pyrolysis, phenol, pet_concrete are studies
  seed=0  repeats=1  device=auto  report=true  hydra.run.dir=FOLDER

  --cfg job                  print every setting, and train nothing
  --config-dir FOLDER        look for config files there, as well as in ./configs
  --hydra-help               Hydra's other flags, and tab completion

Ctrl-C or SIGTERM keeps the best model so far. docs/settings.md describes every setting.
"""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any, NoReturn

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.core.utils import env_override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from annlab.cli.configs import KEYS, SHIPPED, OwnConfigs, WordsAsTyped, explained
from annlab.cli.folders import claim
from annlab.cli.grid import combinations, register
from annlab.cli.job import Task
from annlab.cli.launchers import no_job_left
from annlab.cli.overrides import literal, overrides_for, unhexed, written
from annlab.settings.errors import UserError
from annlab.settings.shell import command_line

BASE: Any = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}


class _Flags(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Settings are typed as key=value; see annlab train --help.")


class _Stderr:
    """Without the line that Hydra prints before a failed job's own message."""

    def __init__(self) -> None:
        self.stream = sys.stderr

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        return 0 if text.startswith("Error executing job with") else self.stream.write(text)


def main(arguments: list[str]) -> Path | None:
    """Returns the folder of the run, or of a sweep's best."""
    flags = _flags(arguments)
    own = [Path(each).resolve() for each in (flags.config_dir, "configs") if each]
    OwnConfigs.folders = [*filter(Path.is_dir, own), SHIPPED]
    Plugins.instance().register(WordsAsTyped)
    Plugins.instance().register(OwnConfigs)
    register()
    if flags.shell_completion:  # the shell's line has a verb, where Hydra expects none
        line = re.sub(r"^(\S+) +train\b", r"\1", os.environ.get("COMP_LINE", ""))
        with env_override({"COMP_LINE": line}):
            _hydra(lambda _: None, flags, [*flags.settings, "--shell-completion"])
        return None
    with explained():
        with hydra.initialize(None, job_name="annlab", **BASE):
            config, overrides, fixed = _read(flags)
            if shown := flags.cfg or flags.info or flags.hydra_help:
                loader = GlobalHydra.instance().config_loader()
                batch = combinations(overrides, loader) if flags.multirun else [tuple(overrides)]
        if shown:
            _show(flags, batch)
            return None
        return _train(flags, config, overrides, fixed, arguments)


def _flags(arguments: list[str]) -> Namespace:
    parser = _Flags(add_help=False, allow_abbrev=False)
    for names in (
        "-m --multirun",
        "-r --run",
        "-sc --shell-completion",
        "--resolve",
        "--hydra-help",
    ):
        parser.add_argument(*names.split(), action="store_true")
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job", "hydra", "all"])
    parser.add_argument("-i", "--info", nargs="?", const="all")
    parser.add_argument("-p", "--package")
    parser.add_argument("-cd", "--config-dir", "-cp", "--config-path")
    parser.add_argument("-cn", "--config-name", default="annlab")
    parser.add_argument("settings", nargs="*")
    flags = parser.parse_intermixed_args(arguments)
    if flags.config_dir and not Path(flags.config_dir).is_dir():
        raise UserError(f"--config-dir names {flags.config_dir}, which is not a folder.")
    if (flags.resolve or flags.package) and not flags.cfg:
        raise UserError("--resolve and --package change what --cfg prints. Add --cfg job.")
    if (flags.cfg and flags.info) or (flags.run and flags.multirun):
        raise UserError("Give one of --cfg and --info, and one of --run and --multirun.")
    return flags


def _read(flags: Namespace) -> tuple[DictConfig, list[str], dict[str, str]]:
    """The config, Hydra's overrides, and the arguments that are not swept, by Hydra's keys."""
    loader = GlobalHydra.instance().config_loader()
    compose = cache(lambda *o: loader.load_configuration(flags.config_name, [*o], RunMode.MULTIRUN))
    typed = {word.partition("=")[0]: word for word in flags.settings}  # the last one holds
    roots = {*KEYS, *(key.lstrip("+").partition(".")[0] for key in typed if key[:1] == "+")}
    for _ in range(2):  # the files may turn on sweeping, or hold what `${...}` refers to
        found = {word: overrides_for(word, flags.multirun, roots) for word in typed.values()}
        config = compose(*(override for each in found.values() for override in each))
        flags.multirun |= config.hydra.mode == RunMode.MULTIRUN
        roots |= {*map(str, config)} - {"hydra"}
    params = config.hydra.sweeper.get("params") or {}
    if flags.multirun or not (flags.cfg or flags.info):
        taken = {key.lstrip("+~") for key in typed}
        words = [f"{key}={text}" for key, text in params.items() if key.lstrip("+") not in taken]
        found |= {word: overrides_for(word, True, roots) for word in words}
    fixed: dict[str, str] = {}
    overrides, parser = [], OverridesParser.create(loader)
    for word, each in found.items():
        overrides += each
        if not parser.parse_overrides(each)[-1].is_sweep_override():
            fixed |= {override.partition("=")[0]: word for override in each}
        elif word in typed.values() and not flags.multirun:
            layers = re.fullmatch(r"(model\.(?:hidden|activation))=([^[(]*)", word)
            other = f', or type "{layers[1]}=[{layers[2]}]" for layers' if layers else ""
            raise UserError(f"{word} gives several values. Add -m to try each of them{other}.")
        else:
            fixed |= {override.partition("=")[0]: "" for override in each[:-1]}
            flags.multirun = True
    return (
        config,
        overrides + ["hydra.sweeper.params=null"] * bool(flags.multirun and params),
        fixed,
    )


def _show(flags: Namespace, batch: list[tuple[str, ...]]) -> None:
    given = {name: value for name in ("cfg", "info", "package") if (value := vars(flags)[name])}
    words = [f"--{name}={value}" for name, value in given.items()]
    words += ["--resolve"] * flags.resolve + ["--hydra-help"] * flags.hydra_help
    for number, overrides in enumerate(batch):
        with redirect_stdout(StringIO() if flags.cfg else sys.stdout) as out:
            _hydra(lambda _: None, flags, [*overrides, *words])
        if isinstance(out, StringIO):
            text = unhexed(out.getvalue(), lambda name: json.dumps(name, ensure_ascii=False))
            print("---\n" * bool(number), text, sep="", end="")


def _train(
    flags: Namespace, config: Any, overrides: list[str], fixed: dict[str, str], arguments: list[str]
) -> Path | None:
    """Hydra writes in a folder without asking, so it is claimed first."""
    prefix = ["annlab", "train", *(["--config-dir", flags.config_dir] if flags.config_dir else [])]
    prefix += ["--config-name", flags.config_name] * (flags.config_name != "annlab")
    for key in sorted({*config} - {*KEYS, "hydra"}):
        print(f"Note      {key} is no setting of annlab's. Only ${{{key}}} and callbacks read it.")
    if config.hydra.callbacks:
        sys.path.append(str(Path.cwd()))
    if config.hydra.sweeper.get("max_failure_rate") == 0 and "max_failure_rate" not in str(fixed):
        overrides = [*overrides, "hydra.sweeper.max_failure_rate=1"]  # the other jobs go on
    mode = "sweep" if flags.multirun else "run"
    raw: Any = {each: OmegaConf.to_container(config.hydra[each]) for each in ("run", "sweep")}
    timed = "${now:" in raw[mode]["dir"].replace("${hydra.run.dir}", raw["run"]["dir"])
    command = " ".join(command_line(["annlab", "train", *arguments]).splitlines())
    with claim(Path(config.hydra[mode].dir).expanduser(), f"# {command}\n", timed) as folder:
        config.hydra[mode].dir = path = literal(str(folder.resolve()))
        task = Task(prefix, fixed, folder, flags.multirun)
        words = [*overrides, f"hydra.{mode}.dir={written(path)}", "-m" if task.sweep else "--run"]
        if not task.sweep:
            _hydra(task, flags, words)
            return folder
        from annlab.cli.sweep import run_and_rank

        return run_and_rank(
            lambda: no_job_left(config.hydra.launcher)(_hydra)(task, flags, words), folder
        )


def _hydra(task: Callable[[DictConfig], Any], flags: Namespace, words: list[str]) -> None:
    """`@hydra.main` reads sys.argv, and on an error would end the process."""
    argv, sys.argv = sys.argv, [sys.argv[0], *words]
    try:
        with env_override({"HYDRA_FULL_ERROR": "1"}), redirect_stderr(_Stderr()):
            hydra.main(None, flags.config_name, **BASE)(task)()
    except SystemExit as ended:
        if ended.code:
            raise UserError("Hydra has refused the command. See --hydra-help.") from None
    finally:
        sys.argv = argv
