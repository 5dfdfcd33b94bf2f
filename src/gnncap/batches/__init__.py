"""A task's samples as the tensors that networks read, with or without a user's transform."""
