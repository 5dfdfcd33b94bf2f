"""Models side by side over seeds, for Python's `compare` and for the workflow."""
