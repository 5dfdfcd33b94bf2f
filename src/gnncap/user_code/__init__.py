"""A user's model and transform as code: finding it, copying it, reading it, and running it."""
