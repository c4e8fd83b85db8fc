# @package _global_
# The pyrolysis study's protocol. See docs/studies/pyrolysis.md.
defaults:
  - override /dataset: plastic_pyrolysis
  - override /model: fitnet
  - override /optimizer: trainlm
  - override /split: matlab

dataset:
  external: builtin  # 34 simulated new points; left out when dataset.path names a file
model:
  hidden: [15, 10]
