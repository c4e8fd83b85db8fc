"""Levenberg-Marquardt and the other optimizers. Tensors only."""
