# @package _global_
# Layers and units around the PET fibre study's choice. It does not list what it tried.
defaults:
  - override /experiment: pet_concrete
  - override /split: holdout

dataset:
  group: none  # the study drew single rows
repeats: 3
hydra:
  sweeper:
    params:
      model.hidden: "[3],[7],[11],[15],[19],[23],[5,5],[10,5],[10,10],[19,10]"
