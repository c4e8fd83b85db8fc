"""What a model has learnt: each method takes (model, table) and returns a DataFrame."""
