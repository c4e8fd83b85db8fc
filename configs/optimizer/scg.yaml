# Moller's scaled conjugate gradient, stopped by the validation rows.
name: scg
