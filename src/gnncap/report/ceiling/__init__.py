"""The ceiling study: its tables, its figures and its claims."""
