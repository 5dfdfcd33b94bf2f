"""What a network is made of: a preset, a body of layers, a readout and a head.

`network.build` assembles them in torch. The native engine and the planner need no torch, so
`presets`, `heads`, `readouts` and `initial` import none.
"""
