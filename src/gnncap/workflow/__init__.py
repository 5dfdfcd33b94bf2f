"""What the Snakefile and its jobs run.

The `config` and the `studies` give a `plan`. Each job has one of the `stamps` among its inputs, and
runs one of the `stages`.
"""
