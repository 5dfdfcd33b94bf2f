"""A user's model and transform as code: finding them, copying them, and reading their text."""
