# @package _global_
# The phenol study's curve of error against hidden units.
defaults:
  - override /experiment: phenol
  - override /split: holdout

dataset:
  group: none  # the study drew single rows
repeats: 3
hydra:
  sweeper:
    params:
      model.hidden: range(2,21)
