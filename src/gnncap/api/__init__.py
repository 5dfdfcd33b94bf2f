"""What `import gnncap` gives for training: single `runs`, and a `comparison` of `trials`."""
