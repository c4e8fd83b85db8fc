"""A model is scored on rows that it did not see, and its intervals are calibrated."""
