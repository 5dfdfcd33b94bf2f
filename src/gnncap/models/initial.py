"""The default GIN's first weights. Both engines get them here, so one seed gives one start."""

import re

import numpy as np

from gnncap._support.files import Arrays

RESIDUAL_SCALE = 0.2  # the first batch-norm scale of a layer with a residual connection
HEAD_SCALE = 0.1  # head weights start at this size over nodes · √width
# With nearly equal ids the first layer sees only 1 + degree. Its kinks start in this range of that
# value; outside it the layer would be linear in the degree, and slow to become anything else.
FIRST_KINKS = (2.0, 5.0)


def initialise(weights: Arrays, id_noise: float, seed: int, ids: int) -> None:
    """Fill views of the weights, which are named and ordered as in the torch network.

    Ids start as one shared ±1 vector, plus noise of size `id_noise` over √nodes. They are the
    first `ids` channels of the input; any others come from a transform, and start distinct.
    """
    rng = np.random.default_rng(seed)
    embedding = weights["body.embedding.weight"]
    width, nodes = embedding.shape
    shared = rng.choice([-1, 1], int(width))
    embedding[:] = shared[:, None] + rng.normal(0, id_noise / nodes**0.5, embedding.shape)
    others = embedding[:, ids:]
    others[:] = rng.normal(0, max(1, others.shape[1]) ** -0.5, others.shape)

    for index in range(count(weights, r"body\.layers\.\d+\.norm\.weight")):
        layer = f"body.layers.{index}"
        for linear in (f"{layer}.conv.nn.0", f"{layer}.conv.nn.2"):
            weight, bias = weights[f"{linear}.weight"], weights[f"{linear}.bias"]
            weight[:] = rng.uniform(-1, 1, weight.shape) / weight.shape[1] ** 0.5  # as torch does
            if linear == "body.layers.0.conv.nn.0":
                bias[:] = -(weight @ shared) * rng.uniform(*FIRST_KINKS, width)
            else:
                bias[:] = rng.uniform(-1, 1, bias.shape) / weight.shape[1] ** 0.5
        outputs, inputs = weights[f"{layer}.conv.nn.0.weight"].shape
        weights[f"{layer}.norm.weight"][:] = RESIDUAL_SCALE if index and inputs == outputs else 1
        weights[f"{layer}.norm.running_var"][:] = 1

    for index in range(count(weights, r"heads\.\d+\.weight")):
        head = weights[f"heads.{index}.weight"]
        head[:] = rng.normal(0, HEAD_SCALE / (nodes * head.shape[1] ** 0.5), head.shape)
        weights[f"heads.{index}.bias"][:] = 0


def count(weights: Arrays, pattern: str) -> int:
    return sum(re.fullmatch(pattern, name) is not None for name in weights)
