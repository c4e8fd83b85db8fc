"""Plans for experiments that need no data: classical, optimal and space-filling designs."""
