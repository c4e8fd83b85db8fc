# @package _global_
# The phenol study's protocol. See docs/studies/phenol.md.
defaults:
  - override /dataset: phenol_fenton
  - override /model: fitnet
  - override /optimizer: trainlm
  - override /split: matlab

model:
  shared: false  # a network for phenol, and one for TOC
optimizer:
  max_epochs: 400
