"""Training throughput of both engines beside idiomatic PyG and compiled dense torch.

    python benchmarks/training.py [--device cuda] [--avx2]

One core, batch 128, full softmax; batching, forward, backward, clipping and Adam. Start-up and
compilation are not counted. The contenders take turns, and each gets the median of its rounds.
With --avx2, torch and its libraries are held to AVX2 too, as on a processor with no AVX-512.
Exits with status 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import time

import numpy as np
import torch
from baselines import Trainer, compiled_dense, idiomatic_pyg
from tabulate import tabulate

from gnncap.spec import RunSpec
from gnncap.training.blocks import draw_block
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.engines.native.kernels import VARIANTS
from gnncap.training.experiment import make_engine, prepare

CELLS = [
    ("graph6", 2, 2),
    ("graph8", 4, 2),
    ("graph10", 6, 4),
    ("graph10", 3, 8),
    ("tree16", 5, 8),
    ("graph12", 7, 16),
    ("tree22", 8, 16),
]
BATCH_SIZE, ROUNDS, ROUND_SECONDS = 128, 5, 0.4
# (ours, theirs, how the cells are combined, the least ratio)
TARGETS = {
    "cpu": [
        ("native", "PyG", statistics.geometric_mean, 110),
        ("native", "compiled", statistics.geometric_mean, 45),
        ("native", "compiled", min, 7),
        ("torch engine", "PyG", statistics.geometric_mean, 3.5),
    ],
    "avx2": [
        ("native", "PyG", statistics.geometric_mean, 80),
        ("native", "compiled", statistics.geometric_mean, 30),
    ],
    "cuda": [("torch engine", "PyG", statistics.geometric_mean, 20)],
}
ONLY_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",  # code that was cached for AVX-512 would crash
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
}


def ours(task: str, depth: int, width: int, device: str, variant: str | None = None) -> Trainer:
    """The native engine's `variant` or, with none, the torch engine."""
    settings = {"depth": depth, "width": width, "device": device, "batch_size": BATCH_SIZE}
    settings |= {
        "full_softmax": True,
        "learning_rate": 0.001,
        "engine": "torch" * (not variant) or None,
    }
    recipe, data = prepare(RunSpec.of(task=task, steps=10**8, **settings))
    universe, rng, done = data.universe, np.random.default_rng(0), 10**7  # past the warm-up
    engine = NativeEngine(recipe, universe, variant) if variant else make_engine(recipe, universe)

    def train(steps: int) -> None:
        engine.train(draw_block(engine, recipe, data, range(done, done + steps), rng))

    return train


def seconds(train: Trainer, steps: int) -> float:
    start = time.perf_counter()
    train(steps)
    return time.perf_counter() - start


def throughputs(trainers: dict[str, Trainer]) -> dict[str, float]:
    """Graphs a second."""
    steps = {}
    for name, train in trainers.items():
        train(6)
        steps[name] = max(3, round(ROUND_SECONDS * 10 / seconds(train, 10)))
    rounds = [{name: seconds(trainers[name], steps[name]) for name in steps} for _ in range(ROUNDS)]
    return {
        name: BATCH_SIZE * steps[name] / statistics.median(times[name] for times in rounds)
        for name in steps
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--avx2", action="store_true")
    arguments = parser.parse_args()
    device, variant = arguments.device, "avx2" if arguments.avx2 else VARIANTS[-1]
    if arguments.avx2 and not ONLY_AVX2.items() <= os.environ.items():  # torch reads them on import
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | ONLY_AVX2)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # as the kernels do
    rows = []
    for cell in CELLS:
        trainers = {
            "PyG": idiomatic_pyg(*cell, BATCH_SIZE, device),
            "torch engine": ours(*cell, device),
        }
        if device == "cpu":
            trainers["compiled"] = compiled_dense(*cell, BATCH_SIZE, device)
            trainers["native"] = ours(*cell, device, variant)
        rows.append(throughputs(trainers))
        print(*cell, "done", file=sys.stderr)

    print(f"Thousands of graphs a second on {device}; native is {variant}\n")
    table = [
        [", ".join(map(str, cell)), *(rate / 1000 for rate in row.values())]
        for cell, row in zip(CELLS, rows, strict=True)
    ]
    print(tabulate(table, ["Task, depth, width", *rows[0]], "github", floatfmt=",.1f"), "\n")
    missed = False
    for fast, slow, combine, target in TARGETS["avx2" if arguments.avx2 else device]:
        ratio = combine([row[fast] / row[slow] for row in rows])
        missed |= ratio < target
        print(f"{fast} over {slow}, {combine.__name__}: {ratio:.1f}× (target {target}×)")
    sys.exit(missed)


if __name__ == "__main__":
    main()
