"""Estimates of a job's time and memory: likely ones for progress, generous ones for a cluster."""

import math

from gnncap.training.recipe import Recipe

# Floors of the rates in docs/performance.md, so that a slow cluster node still finishes in time.
FLOPS = {"native": 10e9, "torch": 3e9}
STEP_SECONDS = {"native": 0.0002, "torch": 0.02}
BASE_MB = {"native": 400, "torch": 1200}
CUDA_MB = 3000
JOB_SECONDS = 0.7  # of one that trains nothing
RELAY_LAYER_SECONDS = 0.001  # for one step of a stock layer; attention takes four times as long
RELAY_DEGREE = 16  # its messages follow a list of edges, and not a matrix


def is_relay(recipe: Recipe) -> bool:
    return recipe.spec.task.kind == "relay"


def step_flops(recipe: Recipe) -> int:
    model, nodes = recipe.spec.model, recipe.nodes
    neighbours = RELAY_DEGREE if is_relay(recipe) else nodes
    body = nodes * model.depth * (2 * model.width + neighbours) * (model.width + 2)
    heads = recipe.head.softmaxes * recipe.scored * recipe.rows * (model.head_inputs + 2)
    return 6 * recipe.batch_size * (body + heads)


def likely_seconds(recipe: Recipe) -> float:
    """Fitted to the reference run. Only the ratios between jobs matter."""
    if recipe.engine == "native":
        share = 1 if recipe.task.classes > 1_000 else 0.4  # small tasks mostly stop early
        return 0.15 + share * recipe.steps * step_flops(recipe) / 200e9
    layer = RELAY_LAYER_SECONDS if is_relay(recipe) else 0.0002
    return 0.5 + recipe.steps * (layer * recipe.spec.model.depth + step_flops(recipe) / 80e9)


def training_seconds(recipe: Recipe) -> float:
    engine = recipe.engine
    layers = 10 * RELAY_LAYER_SECONDS * recipe.spec.model.depth * is_relay(recipe)
    return 30 + recipe.steps * (STEP_SECONDS[engine] + layers + step_flops(recipe) / FLOPS[engine])


def training_minutes(recipe: Recipe) -> int:
    return math.ceil(training_seconds(recipe) / 60)


def training_mb(recipe: Recipe) -> int:
    base = BASE_MB[recipe.engine] + CUDA_MB * recipe.on_gpu
    return base + (2 * recipe.step_bytes >> 20)


def halves_mb(recipe: Recipe) -> int:
    return 200 + (recipe.task.halves * recipe.task.half_nodes * 40 >> 20)


def data_mb(recipe: Recipe) -> int:
    if is_relay(recipe):  # a byte for each bit, and some copies
        return 300 + (4 * sum(recipe.spec.sampling.endless_sizes()) * recipe.task.classes >> 20)
    graphs = sum(recipe.spec.sampling.split_sizes(recipe.task.classes))
    return 300 + ((graphs + recipe.task.halves) * recipe.nodes * 40 >> 20)
