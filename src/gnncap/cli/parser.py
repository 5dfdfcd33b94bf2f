"""The command's arguments. A run's settings become options straight from their declarations."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable, Iterable
from dataclasses import MISSING, replace
from typing import Any, Literal, NoReturn, get_args, get_origin

from gnncap import __version__
from gnncap._support.errors import blaming, require
from gnncap._support.settings import Setting, check_settings, members, settings_of
from gnncap.cli import bottleneck, commands
from gnncap.spec import KEYWORDS, SECTIONS
from gnncap.tasks.dataset import MAX_SEED
from gnncap.tasks.task import Task
from gnncap.theory.capacities import Sizes
from gnncap.theory.unrolled import MAX_DEPTH


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def own(name: str, hint: Any, help: str, default: Any = MISSING, **limits: float) -> Setting:
    """An argument that is no setting of a run. With no default it is positional."""
    return Setting(name, name, hint, default, help, limits)


def seed(of: str) -> Setting:
    return own("seed", int, f"Seed of {of}.", 0, ge=0, le=MAX_SEED)


TASK = list(settings_of(Task).values())
FILE = own("file", str, "graph6 or sparse6, plain or gzipped; - for standard input.")
JSON = own("json", bool, "Print one JSON object.", False)
SIZES = ("depth", "width", "layer_widths", "message_size", "global_size")
BITS = ("bridge_bits", "message_bits", "global_bits")
COUNT = own("count", int, "How many.", None, ge=0, le=10**12)
DEPTH = own("depth", int, "Layers of message passing.", None, ge=1, le=MAX_DEPTH)
WIDTH = own("width", Sizes, "Symbols of a node's state: one size, or one a layer.", None, ge=0)
REQUIRED_OPTIONS = (COUNT, DEPTH, WIDTH)
COMMANDS: dict[str, tuple[Callable[..., Iterable[str | bytes]] | None, str, list[Setting]]] = {
    "enumerate": (
        commands.enumerate_classes,
        "Print one graph6 line for each class of connected graphs or trees.",
        [
            own("family", Literal["graph", "tree"], "Connected graphs, or trees."),
            own("nodes", int, "Of each graph."),
            own("rooted", bool, "Classes with a marked node, written as node 0.", False),
        ],
    ),
    "sample": (
        commands.sample,
        "Print graphs of a task as lines of graph6, a tab and the class.",
        [*TASK, COUNT, seed("the sample")],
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
    "bounds": (
        commands.bounds,
        "Print a task's bounds, and the verdict on a network of the given sizes.",
        [
            *TASK,
            own("alphabet", int, "Values of one symbol.", 2, ge=2),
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
            FILE,
            seed("the ids"),
            own("allow_changed_model", bool, "Go on if your model's code has changed.", False),
            JSON,
        ],
    ),
    "audit": (
        commands.audit,
        "Find duplicates, and pairs that 1-WL cannot separate.",
        [FILE, JSON],
    ),
    "bottleneck": (
        bottleneck.bottleneck,
        "Find each graph's thinnest cut, and how much a network can carry across it.",
        [
            own("file", str, "graph6 or sparse6, plain or gzipped; a TU folder; or - for input."),
            DEPTH,
            WIDTH,
            own("message_size", Sizes, "Of a message, likewise. Default: the width.", None, ge=0),
            own("global_size", Sizes, "Of the global state, likewise.", 0, ge=0),
            own("transform", str, "A PyG transform, as module:callable.", None),
            own("plot", str, "Draw the worst graphs' cuts in this PNG, PDF or SVG file.", None),
            JSON,
        ],
    ),
    "workflow": (None, "Run the Snakemake workflow here; further arguments go to snakemake.", []),
}


def parse(arguments: list[str]) -> tuple[Any, dict[str, Any]]:
    """The command, and its checked keywords. What was left out takes the package's default."""
    given = vars(make_parser().parse_args(arguments))
    command, _, declared = COMMANDS[given.pop("command")]
    if "options" in given:
        given["options"] = dict(map(option, given["options"]))
    return command, check_settings({each.keyword: each for each in declared}, given, text=True)


def make_parser() -> Parser:
    about = "How hard is it to distinguish graphs with graph neural networks?"
    parser = Parser(prog="gnncap", description=about)
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary, declared) in COMMANDS.items():
        sub = subparsers.add_parser(name, help=summary, description=summary)
        groups = {title: sub.add_argument_group(title.lower()) for title in SECTIONS}
        homes = {
            it.keyword: groups[title]
            for title in groups
            for it in settings_of(SECTIONS[title]).values()
        }
        for each in declared:
            add_argument(homes.get(each.keyword, sub), each)
    return parser


def flag(declared: Setting) -> str:
    if get_origin(declared.hint) is dict:  # given once for each entry
        return f"--{declared.keyword.removesuffix('s')}"
    return f"--{'no-' * (declared.default is True)}{declared.keyword.replace('_', '-')}"


def add_argument(parser: Any, declared: Setting) -> None:
    help, default = declared.help.replace("%", "%%"), declared.default
    if default is MISSING:
        parser.add_argument(declared.keyword, metavar=declared.keyword.upper(), help=help)
        return
    details: dict[str, Any] = {"dest": declared.keyword, "default": SUPPRESS}
    if declared.hint is bool:
        details["action"] = "store_false" if default else "store_true"
        help = f"Do not {help[0].lower()}{help[1:]}" if default else help
    else:
        details |= {
            "metavar": placeholder(declared.hint),
            "required": declared in REQUIRED_OPTIONS,
        }
        details |= {"action": "append"} if get_origin(declared.hint) is dict else {}
        help += f" Default: {default}." if isinstance(default, int | str) else ""
    parser.add_argument(flag(declared), help=help, **details)


def placeholder(hint: Any) -> str:
    kind = next((it for it in members(hint) if get_origin(it)), members(hint)[0])
    if get_origin(kind) is Literal:
        return "|".join(get_args(kind))
    if get_origin(kind) is tuple:
        return f"{placeholder(get_args(kind)[0])}[,…]"
    return {int: "N", float: "X", str: "NAME"}.get(kind, "KEY=VALUE")


def option(text: str) -> tuple[str, Any]:
    from gnncap._support.typed_text import Unquoted, load_yaml, option_value

    key, equals, value = text.partition("=")
    require(equals, f"--option takes KEY=VALUE, got {text!r}")
    with blaming(f"--option {key}"):
        return key, option_value(
            load_yaml(value) if value[:1] in tuple("[{\"'") else Unquoted(value)
        )
