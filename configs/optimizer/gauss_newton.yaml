# Gauss-Newton with a line search, stopped by the validation rows.
name: gauss_newton
