"""A population of multilayer perceptrons, and its derivatives. Tensors only."""
