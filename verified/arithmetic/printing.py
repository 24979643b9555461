"""Outward printing: the text of a lower bound is not above it, nor that of an upper one below."""

import re
from math import inf

from verified.arithmetic.directed import End
from verified.arithmetic.mpfr import from_float

_SCIENTIFIC = re.compile(r"(-?)([0-9])[^0-9e]*([0-9]*)e([+-][0-9]+)")  # with any locale's point


def text_down(value: End, digits: int = 17) -> str:
    """A float or `mpfr` as the greatest decimal of `digits` significant digits not above it."""
    return _text(value, digits, "D")


def text_up(value: End, digits: int = 17) -> str:
    """A float or `mpfr` as the least decimal of `digits` significant digits not below it."""
    return _text(value, digits, "U")


def _text(value: End, digits: int, direction: str) -> str:
    if isinstance(value, float):
        value = from_float(value)
    if not value:
        return "0"
    if value in (inf, -inf):
        return "inf" if value > 0 else "-inf"
    # MPFR rounds this conversion correctly, and builds no integer of the exponent's size.
    match = _SCIENTIFIC.fullmatch(format(value, f".{digits - 1}{direction}e"))
    if match is None:
        raise ValueError(f"{value} is no bound")
    sign, first, rest, exponent = match[1], match[2], match[3].rstrip("0"), int(match[4])
    if not -5 <= exponent < max(digits, 6):
        return f"{sign}{first}.{rest}".rstrip(".") + f"e{exponent}"
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{first}{rest}"
    return f"{sign}{first}{rest[:exponent].ljust(exponent, '0')}.{rest[exponent:]}".rstrip(".")
