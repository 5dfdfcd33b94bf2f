"""From a spec to a stored run.

`experiment` is the entry. The `recipe` fills in the defaults, one `loop` drives either of the
`engines`, `evaluation` scores the result, and a `record` is stored in a `folder` under its
`identity`. A `candidate` says whether a stored run is the one that would start now.
"""
