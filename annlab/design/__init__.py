"""The best inputs, and the next experiments."""
