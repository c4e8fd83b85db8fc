# The full quadratic in the numeric inputs, by ordinary least squares.
name: quadratic
