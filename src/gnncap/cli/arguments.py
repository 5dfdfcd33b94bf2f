"""From declared settings to a command line's arguments, and back to checked keywords."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable, Iterable
from dataclasses import MISSING
from typing import Any, Literal, NoReturn, get_args, get_origin

from gnncap import __version__
from gnncap._support.errors import blaming, require
from gnncap._support.settings import Setting, check_settings, members

# By name: what it runs, its summary, and its arguments.
Commands = dict[str, tuple[Callable[..., Iterable[str | bytes]] | None, str, list[Setting]]]


class Required(Setting):
    """An option that must be given."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def own(name: str, hint: Any, help: str, default: Any = MISSING, **limits: float) -> Setting:
    """An argument that is no setting of a run. With no default it is positional."""
    return Setting(name, name, hint, default, help, limits)


def required(name: str, hint: Any, help: str, **limits: float) -> Setting:
    return Required(name, name, hint, None, help, limits)


GRAPHS = own(
    "file", str, "A TU data set as a folder or zip, an edge list, graph6 or sparse6; - for input."
)
UNDIRECTED = own("undirected", bool, "Give each arc that has no reverse one.", False)
JSON = own("json", bool, "Print one JSON object.", False)


def parse(
    arguments: list[str], commands: Commands, titles: dict[str, str]
) -> tuple[Any, dict[str, Any]]:
    """The command, and its checked keywords. What was left out takes the package's default."""
    given = vars(make_parser(commands, titles).parse_args(with_commas(arguments, commands)))
    command, _, declared = commands[given.pop("command")]
    if "options" in given:
        given["options"] = dict(map(option, given["options"]))
    return command, check_settings({each.keyword: each for each in declared}, given, text=True)


def with_commas(arguments: list[str], commands: Commands) -> list[str]:
    """`--depth 2 4` becomes `--depth 2,4`. With argparse's own lists, a file could not follow."""
    *_, declared = commands.get(arguments[0] if arguments else "", ([],))
    lists = {flag(each) for each in declared if tuple[int, ...] in members(each.hint)}
    joined: list[str] = []
    for word in arguments:
        if word.isdecimal() and len(joined) > 1 and joined[-2] in lists:
            joined[-1] = f"{joined[-1].removesuffix(',')},{word}"
        else:
            joined.append(word)
    return joined


def make_parser(commands: Commands, titles: dict[str, str]) -> Parser:
    about = "How hard is it to distinguish graphs with graph neural networks?"
    parser = Parser(prog="gnncap", description=about)
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary, declared) in commands.items():
        sub = subparsers.add_parser(name, help=summary, description=summary)
        groups = {title: sub.add_argument_group(title) for title in dict.fromkeys(titles.values())}
        for each in declared:
            add_argument(groups[titles[each.keyword]] if each.keyword in titles else sub, each)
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
            "required": isinstance(declared, Required),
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
    from gnncap._support.typed_text import load_value, option_value

    key, equals, value = text.partition("=")
    require(equals, f"--option takes KEY=VALUE, got {text!r}")
    with blaming(f"--option {key}"):
        return key, option_value(load_value(value))
