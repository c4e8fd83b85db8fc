# Simulated: 30 samples from 9 Fenton runs, with two targets.
name: phenol_fenton
