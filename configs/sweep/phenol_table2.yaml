# @package _global_
# The phenol study's Table 2. It tried satlin with trainlm and purelin with trainscg; here both get both.
defaults:
  - override /experiment: phenol
  - override /split: holdout

dataset:
  group: none  # the study drew single rows
model:
  hidden: 8
repeats: 3
hydra:
  sweeper:
    params:
      optimizer: trainlm,trainscg
      model.activation: satlin,purelin,poslin,tansig
      model.output_activation: purelin,tansig
