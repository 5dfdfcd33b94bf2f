"""The networks in torch. `network.build` assembles one from a spec."""
