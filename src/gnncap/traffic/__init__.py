"""The bits on the cut: the `schedule` that a spec asks for, and the `account` of a network."""
