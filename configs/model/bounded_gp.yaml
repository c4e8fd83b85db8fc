# A Gaussian process that levels off beyond the data.
name: bounded_gp
