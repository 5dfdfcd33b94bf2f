"""Values typed on a command line or in YAML, which arrive as text."""

import re

WORDS = {"true": True, "false": False, "null": None, "none": None}
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?")


def parse_scalar(text: str) -> str | int | float | bool | None:
    """A number, a truth value or None where the text is one.

    >>> [parse_scalar(text) for text in ("1e5", "1e-3", "2.0", "True", "GAT")]
    [100000, 0.001, 2.0, True, 'GAT']
    """
    word = text.strip().lower().replace("_", "")
    if not NUMBER.fullmatch(word):
        return WORDS.get(word, text)
    if word.lstrip("+-").isdigit():
        return int(word)
    return int(float(word)) if "e" in word and float(word).is_integer() else float(word)
