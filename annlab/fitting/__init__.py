"""Candidates are trained in batches, and weighed into a model."""
