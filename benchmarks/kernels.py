"""Each native kernel's share of the machine's peak: python benchmarks/kernels.py

The kernels are fused, so each is timed as the difference between two networks. Only multiply-adds
that the mathematics needs are counted. The peak is the rate of a loop of independent multiply-adds
on the kernels' own vector type.
"""

import ctypes
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from gnncap.spec import RunSpec
from gnncap.training.blocks import draw_block
from gnncap.training.engines.native import kernels
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.experiment import prepare

PEAK_LOOP = """
#include "vectors.h"
double multiply_adds(long rounds, float factor, void* out) {
    vec sums[12];
    for (int i = 0; i < 12; i++) sums[i] = splat(i);
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < 12; i++) sums[i] = sums[i] * factor + 1;
    __builtin_memcpy(out, sums, sizeof sums);
    return 12.0 * LANES * rounds;
}
"""


def peak_flops() -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-ffp-contract=fast", f"-I{Path(kernels.__file__).parent}"]
        command = ["cc", *flags, "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/peak.so"]
        subprocess.run(command, input=PEAK_LOOP, text=True, check=True)
        loop = ctypes.CDLL(f"{folder}/peak.so").multiply_adds
    loop.restype, start = ctypes.c_double, time.perf_counter()
    done = loop(ctypes.c_long(2 * 10**8), ctypes.c_float(0.5), ctypes.create_string_buffer(1024))
    return 2 * done / (time.perf_counter() - start)


def seconds_a_graph(task: str, **settings: object) -> float:
    recipe, data = prepare(RunSpec.of(task=task, graphs_per_class=1, **settings))
    engine = NativeEngine(recipe, data.universe)
    block, times = draw_block(engine, recipe, data, range(100), np.random.default_rng(0)), []
    for _ in range(5):
        start = time.perf_counter()
        engine.train(block)
        times.append(time.perf_counter() - start)
    return min(times) / block.order.size


def main() -> None:
    peak, rows = peak_flops(), []
    for width in (4, 16, 32):
        for task, nodes, arcs in (("graph12", 12, 35), ("tree22", 22, 42)):
            shallow, deep = (
                seconds_a_graph(task, depth=d, width=width, head="halves") for d in (2, 8)
            )
            flops = 12 * nodes * width**2 + 4 * arcs * width
            rows.append((f"GIN layer, {task}", width, flops / ((deep - shallow) / 6)))
        body = seconds_a_graph("tree22", depth=1, width=width, head="halves")
        for name, scored, full in (("Sampled", 2_048, False), ("Full", 27_730, True)):
            head = seconds_a_graph("tree22", depth=1, width=width, full_softmax=full) - body
            flops = 6 * (scored - 2 * 235) * width
            rows.append((f"{name} softmax with its optimiser, tree22", width, flops / head))
    print(f"Peak: {peak / 1e9:.0f} GFLOP/s on one core, with {kernels.VARIANTS[-1]}\n")
    table = [
        (name, width, f"{rate / 1e9:.0f}", f"{rate / peak:.0%}")
        for name, width, rate in sorted(rows)
    ]
    print(
        tabulate(table, ["Kernel, forward and backward", "Width", "GFLOP/s", "Of peak"], "github")
    )


if __name__ == "__main__":
    main()
