"""The network under `symbol_bits`: states are floats, and every message is made of symbols."""
