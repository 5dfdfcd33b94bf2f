"""All commands. A run's settings become options straight from their declarations."""

from dataclasses import replace

from gnncap._support.settings import Setting, settings_of
from gnncap.cli import bench, bottleneck, commands, quick
from gnncap.cli.arguments import GRAPHS, JSON, UNDIRECTED, Commands, own, required
from gnncap.spec import KEYWORDS, SECTIONS
from gnncap.tasks.dataset import MAX_SEED
from gnncap.tasks.task import Task
from gnncap.theory.capacities import Sizes
from gnncap.theory.unrolled import MAX_DEPTH


def seed(of: str) -> Setting:
    return own("seed", int, f"Seed of {of}.", 0, ge=0, le=MAX_SEED)


TASK = list(settings_of(Task).values())
SIZES = ("depth", "width", "layer_widths", "message_size", "global_size")
BITS = ("bridge_bits", "message_bits", "global_bits", "symbol_bits")
COMMANDS: Commands = {
    "enumerate": quick.COMMANDS["enumerate"],
    "sample": (
        commands.sample,
        "Print graphs of a task as lines of graph6, a tab and the class.",
        [*TASK, required("count", int, "How many.", ge=0, le=10**12), seed("the sample")],
    ),
    "train": (
        commands.train,
        "Train and evaluate one network.",
        [
            *KEYWORDS.values(),
            own("out", str, "Store the run in this folder, and resume from its checkpoint.", None),
            JSON,
        ],
    ),
    "bench": (
        bench.bench,
        "Measure the bits that your model delivers, beside the published baselines.",
        [
            own("model", str, "As module:factory. Without it, print just the baselines.", None),
            replace(KEYWORDS["transform"], help="A PyG transform, as module:callable."),
            KEYWORDS["options"],
            own("plot", str, "Draw bits against distance in this PNG, PDF or SVG file.", None),
            own("out", str, "Keep the runs in this folder, and resume from it.", bench.FOLDER),
            KEYWORDS["device"],
            own("cores", int, "Runs at a time. Default: all cores.", None, ge=1),
            own("cases", tuple[str, ...], "For a trial that is not citable: only these.", None),
            own("seeds", tuple[int, ...], "For a trial: these seeds.", None, ge=0, le=MAX_SEED),
            replace(KEYWORDS["steps"], help="For a trial: so many optimiser steps."),
            JSON,
        ],
    ),
    "bounds": (
        commands.bounds,
        "Print a task's bounds, and the verdict on a network of the given sizes.",
        [
            *TASK,
            own("alphabet", int, "Values of one symbol: 2, or as --symbol-bits says.", None, ge=2),
            own("right_nodes", int, "Also the ceiling for this many right nodes.", None, ge=1),
            *(replace(KEYWORDS[name], default=None) for name in (*SIZES, *BITS)),
            replace(KEYWORDS["readout"], default=None, help="Give only this readout's verdict."),
            JSON,
        ],
    ),
    "predict": (
        commands.predict,
        "Classify graphs with a stored run, beside nauty's answer.",
        [
            own("run", str, "A run's folder."),
            GRAPHS,
            UNDIRECTED,
            seed("the ids"),
            own("transform", str, "As module:callable, if the run got it as an object.", None),
            own("allow_changed_model", bool, "Go on if your model's code has changed.", False),
            JSON,
        ],
    ),
    "audit": quick.COMMANDS["audit"],
    "bottleneck": (
        bottleneck.bottleneck,
        "Find each graph's thinnest cut, and how much a network can carry across it.",
        [
            GRAPHS,
            required("depth", Sizes, "Layers; or several depths, as in 2 4 8.", ge=1, le=MAX_DEPTH),
            required("width", Sizes, "Symbols of a node's state: one size, or one a layer.", ge=0),
            own("message_size", Sizes, "Of a message, likewise. Default: the width.", None, ge=0),
            own("global_size", Sizes, "Of the global state, likewise.", 0, ge=0),
            own("transform", str, "A PyG transform, as module:callable.", None),
            UNDIRECTED,
            own("plot", str, "Draw the worst graphs' cuts in this PNG, PDF or SVG file.", None),
            JSON,
        ],
    ),
    "workflow": (None, "Run the Snakemake workflow here; further arguments go to snakemake.", []),
}
# The title under which --help lists a setting.
TITLES = {
    it.keyword: title.lower() for title in SECTIONS for it in settings_of(SECTIONS[title]).values()
}
