# Simulated: 534 points on the pyrolysis curves of 17 plastic blends.
name: plastic_pyrolysis
