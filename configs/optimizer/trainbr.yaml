# MATLAB's Bayesian regularisation.
name: trainbr
