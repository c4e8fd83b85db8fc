"""Files become tables, and tables become arrays, groups and splits. No torch."""
