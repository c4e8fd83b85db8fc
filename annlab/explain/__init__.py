"""What a model has learnt, a method a file. Each returns a DataFrame."""
