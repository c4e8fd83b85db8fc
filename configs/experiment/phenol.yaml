# @package _global_
# The phenol study's protocol. See docs/studies/phenol.md.
defaults:
  - matlab
  - _self_
  - override /dataset: phenol_fenton

model:
  shared: false  # a network for phenol, and one for TOC
optimizer:
  max_epochs: 400
