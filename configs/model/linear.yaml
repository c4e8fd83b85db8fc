# A plane, by ordinary least squares.
name: linear
