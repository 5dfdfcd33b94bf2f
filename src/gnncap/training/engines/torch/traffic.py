"""Reads a torch network's capacity off the modules that ran, and probes users' models for leaks."""

import numpy as np
import torch
from torch import nn

from gnncap.graphs import Rows
from gnncap.models.batch import BatchBuilder
from gnncap.models.leaks import leaks
from gnncap.models.mpnn import MPNN
from gnncap.models.two_party import TwoParty
from gnncap.models.user import UserModule
from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Samples
from gnncap.training.engines.interface import Traffic

PROBED_GRAPHS = 64
LEAK = "leak found"


def read_traffic(
    body: nn.Module, model: ModelSpec, halves: Rows, samples: Samples, device: torch.device
) -> Traffic:
    cut = int(model.bridge)
    if isinstance(body, MPNN):
        sizes = body.architecture()
        glue = BatchBuilder(halves, model.anonymous, model.bridge, device)
        depths = body.depths(glue.from_samples(samples)).tolist()
        at_depth = [sizes.capacity(cut, depth).as_printed for depth in range(model.depth + 1)]
        # A depth that depends on the whole graph is a channel of its own, so no ceiling follows.
        bits = None if model.adaptive_depth else 32 * int(sizes.capacity(cut).one_way)
        return Traffic(at_depth[-1], float(np.take(at_depth, depths).mean()), 32, "derived", bits)

    probed = None if model.built_in else probe(body, model, halves, samples, device)
    if isinstance(body, TwoParty):
        kind, bits = ("nominal", None) if probed == LEAK else ("derived", body.bits)
        return Traffic(2 * body.bits, 2 * body.bits, 1, kind, bits, probed)

    assert isinstance(body, UserModule)
    declared = body.architecture()
    capacity = (declared or model.architecture()).capacity(cut).as_printed
    unexplained = probed == LEAK and not (declared and any(declared.global_sizes))
    kind = "declared" if declared and not unexplained else "nominal"
    return Traffic(capacity, capacity, 32, kind, None, probed)


def probe(
    body: nn.Module, model: ModelSpec, halves: Rows, samples: Samples, device: torch.device
) -> str:
    """Delete the bridge, swap one half, and watch the other half's node outputs."""
    if len(halves) == 1 or (isinstance(body, UserModule) and not body.per_node):
        return "not checked"
    glue = BatchBuilder(halves, model.anonymous, False, device)
    samples = samples[:PROBED_GRAPHS]
    for side in (0, 1):
        pairs = samples.pairs.copy()
        pairs[:, 1 - side] = (pairs[:, 1 - side] + 1) % len(halves)
        swapped = glue.from_samples(Samples(pairs, samples.ids))
        if leaks(body, glue.from_samples(samples), swapped, side):
            return LEAK
    return "no leak found"
