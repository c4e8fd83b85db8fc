"""Train a model, score it on rows that it did not see, and write a report.

  annlab train dataset.path=mixes.xlsx "dataset.target=Strength (MPa)"
  annlab train dataset=concrete model.hidden=19 optimizer=lm
  annlab train -m dataset=concrete "model.hidden=range(2,21)"       a sweep, with a leaderboard

  dataset.path, .target      your file, and the column or [columns] to predict
  dataset.inputs, .ignore    by default the inputs are all other columns that can be
  dataset.group              the column that marks rows of one experiment: auto, a name or none
  dataset                    built in: concrete, plastic_blends; simulated: pet_concrete,
                             plastic_pyrolysis, phenol_fenton; or your configs/dataset/NAME.yaml
  model.hidden               auto, 19 or [15,10]
  optimizer                  bayes, lm, gauss_newton, scg, adam, trainlm, trainbr
  split                      auto, kfold, holdout
  experiment                 matlab replays fitnet; pyrolysis, phenol, pet_concrete are studies
  seed=0  repeats=1  device=auto  report=true  hydra.run.dir=FOLDER

  --cfg job                  print every setting, and train nothing
  --config-dir FOLDER        look for config files there, as well as in ./configs

Ctrl-C or SIGTERM keeps the best model so far. docs/settings.md describes every setting.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import NoReturn

from annlab.cli.configs import open_configs
from annlab.cli.folders import claim
from annlab.cli.job import Job, add_report, gentle_interrupt, train_and_save
from annlab.cli.plan import plan_for
from annlab.settings.errors import UserError
from annlab.settings.shell import command_line


class _Flags(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Settings are typed as key=value; see annlab train --help.")


def main(arguments: list[str]) -> None:
    parser = _Flags(add_help=False, allow_abbrev=False)
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"])
    parser.add_argument("-cd", "--config-dir")
    parser.add_argument("settings", nargs="*")
    flags = parser.parse_intermixed_args(arguments)
    prefix = ["annlab", "train", *(["--config-dir", flags.config_dir] if flags.config_dir else [])]

    with open_configs(flags.config_dir) as configs:
        plan = plan_for(flags.settings, flags.multirun, configs, prefix)
    if flags.cfg:
        print(*(job.config for job in plan.jobs), sep="---\n", end="")
    elif plan.sweep:
        from annlab.cli.sweep import run_sweep

        run_sweep(plan, command_line(["annlab", "train", *arguments]))
    else:
        _run_alone(plan.jobs[0], plan.folder, plan.timed)


def _run_alone(job: Job, folder: Path, renumber: bool) -> None:
    from annlab.data.load import load_dataset
    from annlab.report.console import describe_data, describe_files, describe_run

    dataset = load_dataset(job.settings.dataset)
    with claim(folder, {".": job.config}, renumber) as folder:
        print(describe_data(dataset))
        with gentle_interrupt() as stop:
            run = train_and_save(job, dataset, folder, stop)
    print(describe_run(run))
    try:
        if stop.is_set():
            raise KeyboardInterrupt
        if job.settings.report:
            add_report(run, folder)
    finally:
        print(describe_files(folder, dataset))
