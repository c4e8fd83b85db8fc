"""Files become tables, and tables become files. No torch."""
