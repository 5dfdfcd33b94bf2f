"""A user's model as code: finding it, and telling whether it is still what made a run.

A model named as module:factory is known by its `files`; one given as a Python object, by the
`fingerprint` of that object.
"""
