# Tanh networks alone.
name: mlp
