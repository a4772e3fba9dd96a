"""Generated inputs and a window driver, for tests and benchmarks."""
