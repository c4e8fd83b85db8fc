"""A fitted model: fitting, validation, intervals and its file."""
