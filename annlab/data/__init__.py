"""A table becomes a data set: roles, encoding, groups, splits and leaks. No torch."""
