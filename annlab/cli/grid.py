"""The default sweeper. It is Hydra's basic one, but composes a job once and outlives a failure."""

import sys
from copy import deepcopy
from dataclasses import replace
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from itertools import islice, product
from math import prod
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from omegaconf import DictConfig

from annlab.cli.folders import reserve
from annlab.cli.job import MOST_JOBS, Job
from annlab.settings.errors import UserError


class Grid(Sweeper):
    __module__ = "hydra_plugins.annlab"  # see `register`

    def __init__(self, max_batch_size: int | None, params: None) -> None:
        self.max_batch_size = max_batch_size  # `train` has moved the params to the arguments

    def setup(self, *, hydra_context: Any, task_function: Any, config: DictConfig) -> None:
        self.context, self.task, self.master = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        from annlab.report.console import describe_data, entry

        task, context = self.task, self.context
        batch = combinations(arguments, context.config_loader)
        configs = {
            each: context.config_loader.load_sweep_config(self.master, [*each]) for each in batch
        }
        jobs = [self._job(configs[each], number) for number, each in enumerate(batch)]
        replays = all(job.settings.split.name == "matlab" for job in jobs)
        asked = any(a.lstrip("+").startswith(("split=", "experiment=matlab")) for a in arguments)
        if replays and not asked and len({job.settings.model.layers for job in jobs}) > 1:
            added = ["split=holdout"] + ["dataset.group=none"] * (
                jobs[0].settings.dataset.group == "auto"
            )
            text = f"so this sweep adds {' '.join(added)} to score all jobs on the same rows."
            print(entry("Note", f"MATLAB's split changes with the network's size, {text}"))
            task.fixed |= {each.partition("=")[0]: each for each in added}
            return self.sweep([*arguments, *added])
        if len({job.name for job in jobs}) < len(jobs):
            raise UserError(
                "hydra.sweep.subdir gives several jobs one folder. Try ${hydra.job.num}."
            )
        if all(job.settings.dataset == jobs[0].settings.dataset for job in jobs):
            print(describe_data(task.dataset(jobs[0])))  # a mistake in it would fail every job
        reserve(Path(self.master.hydra.sweep.dir), jobs)
        print(entry("Sweep", f"{len(jobs)} jobs in {task.folder}"))
        task.count, size = len(jobs), self.max_batch_size or len(jobs)
        if self.master.hydra.launcher._target_.endswith("BasicLauncher"):
            loader = SimpleNamespace(load_sweep_config=lambda _, each: deepcopy(configs[(*each,)]))
            context = replace(context, config_loader=loader)
        else:  # they would be sent to every process
            task.loaded = {}
        launcher = Plugins.instance().instantiate_launcher(context, task, self.master)
        for first in range(0, len(batch), size):
            launcher.launch(batch[first : first + size], initial_job_idx=first)
        return None

    def _job(self, config: DictConfig, number: int) -> Job:
        """As its launcher will make it."""
        if config.hydra.sweeper != self.master.hydra.sweeper:
            raise UserError(
                "hydra.sweeper holds for the whole sweep. Choose one file that sets it."
            )
        config = deepcopy(config)
        config.hydra.job.update(num=number, id=str(number))
        config.hydra.runtime.output_dir = "${hydra.sweep.dir}/${hydra.sweep.subdir}"
        HydraConfig.instance().set_config(config)
        return self.task.job(config)


def register() -> None:
    """Hydra 1.3 loads a sweeper only from the package `hydra_plugins`, so it gets a name there."""
    Plugins.instance().register(Grid)
    empty = module_from_spec(ModuleSpec("hydra_plugins", None, is_package=True))
    vars(sys.modules.setdefault("hydra_plugins", empty))["annlab"] = sys.modules[__name__]


def combinations(arguments: list[str], loader: Any) -> list[tuple[str, ...]]:
    choices = []
    for each in OverridesParser.create(loader).parse_overrides(arguments):
        values = each.sweep_string_iterator() if each.is_discrete_sweep() else []
        lines = [f"{each.get_key_element()}={value}" for value in islice(values, MOST_JOBS + 1)]
        if each.is_sweep_override() and not lines:
            raise UserError(
                f"{each.input_line} gives no values. List them, as in 1,2,3 or range(1,4)."
            )
        choices.append(lines or [str(each.input_line)])
    if prod(map(len, choices)) > MOST_JOBS:
        raise UserError(f"This sweep has more than {MOST_JOBS:,} jobs. Give it fewer values.")
    return list(product(*choices))
