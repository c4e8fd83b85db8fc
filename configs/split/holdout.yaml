# Training, validation and test rows, with groups kept whole.
name: holdout
