"""One loop (`loop`) drives either engine (`native`, `torch_engine`); `run` makes a record of it."""
