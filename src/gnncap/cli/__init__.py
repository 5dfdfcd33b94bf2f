"""The `gnncap` command's arguments. `commands` does the work."""

import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn

from gnncap import __version__
from gnncap._support.errors import one_line_errors
from gnncap._support.scalars import parse_scalar


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def whole(text: str) -> int:
    value = parse_scalar(text)
    if type(value) is not int:
        raise ArgumentTypeError(f"expected a whole number, got {text!r}")
    return value


def sizes(text: str) -> int | tuple[int, ...]:
    return tuple(map(whole, text.split(","))) if "," in text else whole(text)


def option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    return key, parse_scalar(value)


def make_parser() -> Parser:
    parser = Parser(
        prog="gnncap",
        description="How hard is it to distinguish graphs with graph neural networks?",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, task: bool = False, json: bool = False) -> Any:
        """Options that are left out take their defaults from the package."""
        sub = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS
        )
        add = sub.add_argument
        if task:
            add("task", metavar="TASK", help="graph8, tree12, … or a file of halves")
            add(
                "--gluing",
                **one_of("fixed", "any"),
                help="bridge at a centre (default), or anywhere",
            )
            add("--edge-probability", type=float, metavar="P", help="draw halves from G(v, P)")
        if json:
            add("--json", action="store_true", dest="as_json", help="print one JSON object")
        return add

    def one_of(*choices: str) -> dict[str, Any]:
        return {"choices": choices, "type": str.lower}

    def number(metavar: str) -> dict[str, Any]:
        return {"type": whole, "metavar": metavar}

    def add_architecture(add: Any) -> None:
        add("--depth", **number("D"), help="layers")
        add("--width", **number("W"), help="channels")
        add("--layer-widths", type=sizes, metavar="W,W,…", help="channels of each layer")
        add("--message-size", type=sizes, metavar="M[,…]", help="default: the width")
        add("--global-size", type=sizes, metavar="G[,…]", help="size of a global state; default 0")
        add("--readout", **one_of("sum", "majority", "consensus"), help="how nodes give the answer")

    add = command("enumerate", "Print one graph6 line for each class of connected graphs or trees.")
    add("family", **one_of("graph", "tree"))
    add("nodes", **number("V"))
    add("--rooted", action="store_true", help="classes with a marked node, written as node 0")

    add = command("sample", "Print graphs of a task as lines of graph6, a tab and the class.", True)
    add("--count", **number("N"), required=True)
    add("--seed", **number("S"), help="default 0")

    add = command("train", "Train and evaluate one network.", task=True, json=True)
    add("--model", metavar="NAME", help="gin (default), textbook or module:factory")
    add(
        "--option",
        type=option,
        action="append",
        dest="options",
        metavar="KEY=VALUE",
        help="for a factory",
    )
    add_architecture(add)
    add("--adaptive-depth", action="store_true", help="stop each graph at its diameter")
    add("--head", **one_of("pairs", "halves"), help="score classes (default), or each half")
    add("--anonymous", action="store_true", help="give all nodes the same id")
    add("--no-bridge", action="store_false", dest="bridge", help="delete the bridge")
    add("--bridge-bits", **number("B"), help="let only B real bits cross each way")
    add("--seed", **number("S"), help="of the weights and batches; default 0")
    add("--data-seed", **number("S"), help="of the data set; default 0")
    add("--steps", **number("N"))
    add("--batch-size", **number("B"))
    add("--learning-rate", type=float, metavar="R", help="the peak rate")
    add("--full-softmax", action="store_true", help="score every class in every step")
    add(
        "--no-early-stop", action="store_false", dest="early_stop", help="go on at 100%% validation"
    )
    add("--engine", **one_of("native", "torch"), help="default: native where it can run")
    add("--device", **one_of("cpu", "cuda"))
    add("--out", metavar="DIR", help="store the run there, and resume from its checkpoint")

    add = command(
        "bounds", "Print a task's bounds, and the verdict on an architecture.", True, True
    )
    add("--alphabet", **number("S"), help="values of one symbol; default 2")
    add_architecture(add)

    add = command("predict", "Classify graphs with a stored run, beside nauty's answer.", json=True)
    add("run", metavar="RUN", help="a run's folder")
    add("file", metavar="FILE", help="graph6 or sparse6, plain or gzipped; - for standard input")
    add("--seed", **number("S"), help="of the ids; default 0")

    add = command("audit", "Find duplicates, and pairs that 1-WL cannot separate.", json=True)
    add("file", metavar="FILE", help="graph6 or sparse6, plain or gzipped; - for standard input")

    command("workflow", "Run the Snakemake workflow here; further arguments go to snakemake.")
    return parser


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["workflow"]:
        settings: dict[str, Any] = {"command": "workflow", "arguments": arguments[1:]}
    else:
        settings = vars(make_parser().parse_args(arguments))
    with one_line_errors():
        from gnncap.cli.commands import COMMANDS  # not needed for --help

        try:
            COMMANDS[settings.pop("command")](**settings)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader has had enough, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
