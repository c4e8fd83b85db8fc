# @package _global_
# Layers, units and activations around the pyrolysis study's choice. It does not list what it tried.
defaults:
  - override /experiment: pyrolysis
  - override /split: holdout

dataset:
  group: none  # the study drew single rows
hydra:
  sweeper:
    params:
      model.hidden: "[5],[10],[15],[20],[10,5],[10,10],[15,10],[15,15]"
      model.activation: tansig,logsig
