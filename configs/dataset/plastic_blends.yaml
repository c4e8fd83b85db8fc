# Measured: 34 points from the pyrolysis of plastic blends.
name: plastic_blends
