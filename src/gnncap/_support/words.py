"""Wording for people."""


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "bit"), counted(2.0, "bit"), counted(1_234_567, "class")
    ('1 bit', '2 bits', '1,234,567 classes')
    """
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,.15g} {noun}{ending}"
