"""Benchmarks, training, and the scripts that rebuild `resources/`."""
