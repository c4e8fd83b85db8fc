"""A fitted model: prediction, intervals, its run and their files."""
