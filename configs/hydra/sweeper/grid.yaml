# Every combination of the values: annlab/cli/grid.py.
_target_: hydra_plugins.annlab.Grid
max_batch_size: null
params: null
