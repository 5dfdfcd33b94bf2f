"""Two engines behind one `interface`: `native` for the default GIN, and `torch` for any network."""
