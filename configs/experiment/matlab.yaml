# @package _global_
# Replays rng(seed); train(fitnet(hidden), x, t). See docs/matlab.md.
defaults:
  - override /model: fitnet
  - override /optimizer: trainlm
  - override /split: matlab

dataset:
  bounds: none  # MATLAB does not clip its predictions
