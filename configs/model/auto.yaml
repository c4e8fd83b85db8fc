# Networks, a Gaussian process and the quadratic, weighed by their errors. This is the default.
