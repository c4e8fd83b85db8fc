# MATLAB's name for scg.
name: trainscg
