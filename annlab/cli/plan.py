"""The arguments of `annlab train` become one job, or the several jobs of a sweep."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from annlab.cli.arguments import key_and_text
from annlab.cli.configs import Configs, is_group, settings_of
from annlab.cli.job import Job
from annlab.cli.values import pieces
from annlab.settings.errors import UserError
from annlab.settings.shell import command_line

MOST_JOBS = 10_000
FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle|tag|interval|int|float|str)\(.*\)")
NAMING = ("dataset.", "explain.", "hydra.")  # their values may be any text, commas included


@dataclass
class Plan:
    jobs: list[Job]
    config: DictConfig  # for Hydra's own settings, which all jobs share
    sweep: bool
    folder: Path
    timed: bool  # whether the folder is named after the clock, so that another run may have it
    notes: list[str]


def plan_for(arguments: list[str], multirun: bool, configs: Configs, prefix: list[str]) -> Plan:
    """`prefix` is the start of the command that repeats a job."""
    typed = dict(map(key_and_text, arguments))
    if "hydra/sweeper" in typed:
        raise UserError("Sweeps try every combination of the values. Leave out hydra/sweeper.")
    multirun = multirun or typed.pop("hydra.mode", "").upper() == "MULTIRUN"
    combinations = []
    for chosen in _combinations(typed, multirun, configs):
        hydra = configs.chosen(chosen).hydra
        shipped = OmegaConf.select(hydra, "sweeper.params") or {}
        rest = {str(key).lstrip("+"): str(text) for key, text in shipped.items()}
        rest = {key: text for key, text in rest.items() if key not in chosen}
        combinations += [chosen | more for more in _combinations(rest, True, configs)]
    sweep = multirun or len(combinations) > 1
    keys = list(dict.fromkeys(key for each in combinations for key in each))
    swept = [key for key in keys if len({each.get(key) for each in combinations}) > 1]
    if ours := [key for key in swept if key.startswith("hydra")]:
        raise UserError(f"{ours[0]} holds for the whole sweep. Give it one value.")

    jobs = []
    for number, each in enumerate(combinations):
        config = configs.config(each)
        config.hydra.job.num = number
        words = [f"{key}={text}" for key, text in each.items() if not key.startswith("hydra")]
        jobs.append(
            Job(
                settings_of(config),
                command_line([*prefix, *words]),
                str(config.hydra.sweep.subdir),
                {key: each.get(key, "") for key in swept},
            )
        )
    if len({job.name for job in jobs}) < len(jobs):
        raise UserError("hydra.sweep.subdir gives several jobs one folder. Try ${hydra.job.num}.")
    plan = Plan(jobs, config, sweep, *_folder(config.hydra, sweep), [])
    if "split" in typed or "matlab" in typed.get("experiment", "") or not _splits_drift(jobs):
        return plan
    added = ["split=holdout"] + ["dataset.group=none"] * (jobs[0].settings.dataset.group == "auto")
    plan = plan_for([*arguments, *added], multirun, configs, prefix)
    plan.notes.append(
        f"MATLAB's split changes with the network's size, so this sweep adds {' '.join(added)} to "
        "score all jobs on the same rows."
    )
    return plan


def _folder(hydra: DictConfig, sweep: bool) -> tuple[Path, bool]:
    """A sweep goes to hydra.run.dir too, unless it was given a folder of its own."""
    patterns: Any = {mode: OmegaConf.to_container(hydra[mode]) for mode in ("run", "sweep")}
    mode = "sweep" if sweep and patterns["sweep"]["dir"] != "${hydra.run.dir}" else "run"
    return Path(hydra[mode].dir).expanduser(), "${now:" in patterns[mode]["dir"]


def _splits_drift(jobs: list[Job]) -> bool:
    replays = all(job.settings.split.name == "matlab" for job in jobs)
    return replays and len({job.settings.model.layers for job in jobs}) > 1


def _combinations(typed: dict[str, str], multirun: bool, configs: Configs) -> list[dict[str, str]]:
    choices = [_choices(key, text, multirun, configs) for key, text in typed.items()]
    if prod(map(len, choices)) > MOST_JOBS:
        raise UserError(f"This sweep has more than {MOST_JOBS:,} jobs. Give it fewer values.")
    return [dict(zip(typed, values)) for values in product(*choices)]


def _choices(key: str, text: str, multirun: bool, configs: Configs) -> list[str]:
    """The values that `text` lists: `a,b`, or one of Hydra's functions such as `range(2,21)`."""
    items = pieces(text, ",") or [text]
    if key.startswith(NAMING) and not (multirun and _is_list_of_names(key, text)):
        return [text]
    if len(items) == 1 and not FUNCTION.fullmatch(text):
        return [text]
    if not multirun:
        layers = key in ("model.hidden", "model.activation") and not set("[(").intersection(text)
        other = f", or type {command_line([f'{key}=[{text}]'])} for layers" if layers else ""
        raise UserError(f"{key}={text} gives several values. Add -m to try each of them{other}.")
    if len(items) > 1:
        return [item.strip() for item in items]
    parser = OverridesParser.create(configs.loader if is_group(key) else None)
    try:
        override = parser.parse_overrides([f"{key if is_group(key) else 'value'}={text}"])[0]
    except HydraException as error:
        raise UserError(f"{key}={text} is no list of values. Try 1,2,3 or range(1,4).") from error
    if not override.is_sweep_override():
        return [override.get_value_element_as_str()]
    values = override.sweep_string_iterator() if override.is_discrete_sweep() else []
    found = [value for value, _ in zip(values, range(MOST_JOBS + 1))]
    if not found:
        raise UserError(f"{key}={text} gives no values. List them, as in 1,2,3 or range(1,4).")
    return found


def _is_list_of_names(key: str, text: str) -> bool:
    """In a sweep a comma parts values, unless it is prose (`Strength, MPa`) or in a file's name."""
    whole = any(item.startswith(" ") for item in pieces(text, ",") or [])
    if key in ("dataset.path", "dataset.external"):
        with suppress(OSError):  # a long list is too long for a name
            whole |= Path(text).expanduser().is_file()
    return not (whole or key.endswith("dir"))
