"""Hydra's launchers take a sweep's jobs to other cores (joblib) or to a cluster (submitit)."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, cast

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from annlab.cli.configs import literal


class _Composed:
    """Stands for Hydra's loader, which would compose each job again, without the typed settings."""

    def load_sweep_config(self, config: DictConfig, overrides: list[str]) -> DictConfig:
        return deepcopy(config)


def is_serial(config: DictConfig) -> bool:
    return config.hydra.launcher._target_.endswith("BasicLauncher")


def launch(config: DictConfig, work: Callable[[int], None], count: int, folder: Path) -> None:
    """Call `work` with each job's number. It returns, or raises, only when no job is running."""
    # Each job's settings are already composed and travel in `work`, so Hydra needs only a folder.
    config.hydra.sweep.update(dir=literal(str(folder)), subdir=".")
    config.hydra.job.chdir = False
    task = partial(_run_job, work, _threads(config.hydra.launcher, count))
    launcher = Plugins.instance().instantiate_launcher(
        HydraContext(cast(ConfigLoader, _Composed()), Callbacks(config)), task, config
    )
    try:
        try:
            launcher.launch([[]] * count, initial_job_idx=0)
        except Exception:  # submitit gives up at the first job that Slurm killed
            for job in _slurm_jobs(config.hydra.launcher):
                job.wait()
            raise
    except KeyboardInterrupt:
        for job in _slurm_jobs(config.hydra.launcher):
            job.cancel(check=False)
        raise


def _run_job(work: Callable[[int], None], threads: int, _: DictConfig) -> None:
    import torch

    torch.set_num_threads(min(threads, torch.get_num_threads()))
    work(HydraConfig.get().job.num)


def _threads(launcher: DictConfig, count: int) -> int:
    """A job's share of the cores."""
    if "n_jobs" in launcher:
        import joblib

        launcher.n_jobs = min(joblib.effective_n_jobs(launcher.n_jobs), count)
        return max(joblib.cpu_count() // launcher.n_jobs, 1)
    return launcher.get("cpus_per_task") or launcher.get("cpus_per_gpu") or 1


def _slurm_jobs(launcher: DictConfig) -> list[Any]:
    if not launcher._target_.endswith("SlurmLauncher"):
        return []
    from submitit import SlurmJob

    folder = launcher.submitit_folder
    submitted = Path(folder.partition("%")[0]).rglob("*_submitted.pkl")
    return [SlurmJob(folder, path.name.removesuffix("_submitted.pkl")) for path in submitted]
