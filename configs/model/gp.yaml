# A Gaussian process's mean, which is a radial-basis network.
name: gp
