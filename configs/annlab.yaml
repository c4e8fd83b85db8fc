# Every default stands in annlab/settings/training.py. A file in a group holds only what it changes.
defaults:
  - settings
  - _self_
  - dataset: null
  - model: null
  - optimizer: null
  - split: null
  - experiment: null
  - sweep: null
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
  output_subdir: null  # a run writes its own config.yaml
  job:
    name: annlab
    chdir: false
