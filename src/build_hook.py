"""Hatch hook: compile the Cython modules in place, and bundle the workflow and the baselines."""

import os
import platform
import runpy
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

PACKAGE = Path("src/gnncap")
WORKFLOW = ("Snakefile", "config.yaml", "workflow", "profiles", "envs")
BASELINES = "results/reference/tables/bench.csv"
CORES = os.process_cpu_count() or 1
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-ffp-contract=fast"]
# The kernels get their register tiles from inlining with constant sizes, and from unrolling.
KERNEL_FLAGS = [
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
    "--param=max-completely-peeled-insns=20000",
    "-fno-inline-functions-called-once",
]
# Never -march=native: cluster nodes differ, so each variant is built and one is chosen at import.
X86_KERNELS = {
    "_baseline": ["-O2"],  # only processors without AVX2 run it, so it is quick to build instead
    "_avx2": [*KERNEL_FLAGS, "-mavx2", "-mfma"],
    "_avx512": [*KERNEL_FLAGS, "-mavx512f", "-mavx512dq", "-mfma", "-mprefer-vector-width=512"],
}
# Elsewhere only the baseline runs.
OTHER_KERNELS = {"_baseline": KERNEL_FLAGS, "_avx2": ["-O0"], "_avx512": ["-O0"]}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "initializedcheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(source: Path) -> Extension:
    kernels = X86_KERNELS if platform.machine() == "x86_64" else OTHER_KERNELS
    return Extension(
        ".".join(source.relative_to("src").with_suffix("").parts),
        [str(source)],
        include_dirs=[str(source.parent)],
        depends=[str(header) for header in source.parent.glob("*.h")],
        extra_compile_args=FLAGS + kernels.get(source.stem, []),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,  # one build serves every later Python, in conda too
    )


def compile_in_place() -> None:
    digest = runpy.run_path(str(PACKAGE / "_support/compiled.py"))["source_digest"]()
    # The kernels take longest, so they go first.
    sources = sorted(PACKAGE.rglob("*.pyx"), key=lambda it: (it.stem not in X86_KERNELS, it))
    modules = cythonize(
        [extension(source) for source in sources],
        nthreads=CORES,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        force=True,  # file times cannot be trusted to show every edit
    )
    distribution = Distribution({"ext_modules": modules, "package_dir": {"": "src"}})
    build = distribution.get_command_obj("build_ext")
    build.inplace, build.parallel, build.force = True, CORES, True
    distribution.run_command("build_ext")
    (PACKAGE / "compiled.sha256").write_text(digest)


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_in_place()
        if version != "editable":
            build_data.update(pure_python=False, infer_tag=True)
            build_data["artifacts"] += ["*.so", "compiled.sha256"]
            bundled = [*WORKFLOW, BASELINES]
            build_data["force_include"] |= {name: f"gnncap/bundled/{name}" for name in bundled}
