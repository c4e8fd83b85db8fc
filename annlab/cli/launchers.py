"""What Hydra's launchers leave to the job: its share of the cores, and Slurm's last jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omegaconf import DictConfig


def threads(launcher: DictConfig, count: int) -> int:
    """For one of `count` jobs that are launched together."""
    if "n_jobs" in launcher:
        import joblib

        return max(joblib.cpu_count() // min(joblib.effective_n_jobs(launcher.n_jobs), count), 1)
    return launcher.get("cpus_per_task") or launcher.get("cpus_per_gpu") or 1


@contextmanager
def no_job_left(launcher: DictConfig) -> Iterator[None]:
    try:
        try:
            yield
        except Exception:  # submitit gives up at the first job that Slurm killed
            for job in _slurm_jobs(launcher):
                job.wait()
            raise
    except KeyboardInterrupt:
        for job in _slurm_jobs(launcher):
            job.cancel(check=False)
        raise


def _slurm_jobs(launcher: DictConfig) -> list[Any]:
    if not launcher._target_.endswith("SlurmLauncher"):
        return []
    from submitit import SlurmJob

    folder = launcher.submitit_folder
    submitted = Path(folder.partition("%")[0]).rglob("*_submitted.pkl")
    return [SlurmJob(folder, path.name.removesuffix("_submitted.pkl")) for path in submitted]
