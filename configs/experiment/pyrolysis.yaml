# @package _global_
# The pyrolysis study's protocol. See docs/studies/pyrolysis.md.
defaults:
  - matlab
  - _self_
  - override /dataset: plastic_pyrolysis

dataset:
  external: builtin  # 34 simulated new points; left out when dataset.path names a file
model:
  hidden: [15, 10]
