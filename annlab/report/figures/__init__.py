"""The report's figures. Each function returns a `Plot`, or None if the run has nothing to show."""
