"""The model families, each a torch module, and their derivatives. Tensors only."""
