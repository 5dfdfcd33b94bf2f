"""The default GIN's constants. The native engine reads them too, so this module has no torch."""

SLOPE = 0.1  # of the leaky ReLU
NORM_EPSILON = 1e-5
RESIDUAL_SCALE = 0.2  # the first batch-norm scale of a layer with a residual connection
# Ids start as one shared ±1 vector plus noise of this size over √nodes, by head. The paper's tasks
# are learnt fastest by ignoring the ids; the larger ones of the halves head go beyond 1-WL.
ID_NOISE = {"pairs": 0.1, "halves": 5.0}
HEAD_SCALE = 0.1  # head weights start at this size over nodes · √width
# With nearly equal ids the first layer sees only 1 + degree. Its kinks start in this range of that
# value; outside it the layer would be linear in the degree, and slow to become anything else.
FIRST_KINKS = (2.0, 5.0)
