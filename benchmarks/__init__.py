"""Measurements behind the figures in docs/benchmarks.md. Run as `python -m benchmarks.NAME`."""
