"""The benchmark in bits, for Python's `bench` and for the workflow."""
