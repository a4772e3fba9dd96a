"""Timings of every feature beside its peers: `python -m tools.benchmarks`."""
