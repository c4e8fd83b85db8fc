"""What a caller in Python holds: a model with the methods that show it and hand it on."""
