"""`gnncap bottleneck`."""

import json as json_format
from typing import Any

import gnncap
from gnncap._support.files import picture_path
from gnncap.cli.output import Output
from gnncap.theory.capacities import Architecture, Sizes


def bottleneck(
    file: str,
    depth: Sizes,
    transform: str | None = None,
    undirected: bool = False,
    plot: str | None = None,
    json: bool = False,
    **sizes: Any,
) -> Output:
    depths = [depth] if isinstance(depth, int) else depth
    networks = [Architecture.of(layers, **sizes) for layers in depths]
    if plot is not None:
        picture_path(plot)
    given = networks if len(networks) > 1 else networks[0]
    result = gnncap.bottleneck(file, given, transform, undirected=undirected, progress=True)
    yield json_format.dumps(result.as_dict()) if json else result.text(shell=True)
    if plot is not None:
        result.plot(plot)
