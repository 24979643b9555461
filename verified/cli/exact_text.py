"""Exact numbers as text that reads back as the same number."""

from fractions import Fraction
from typing import Any

from gmpy2 import mpq, mpz

from verified.arithmetic.exact import exact


def exact_text(value: Any) -> str:
    """A decimal where one is exact, and otherwise a fraction or a formula."""
    x = mpq(value) if isinstance(value, Fraction) else exact(value)  # results have no size limit
    if not isinstance(x, mpq):
        return str(x)
    places = x.denominator.bit_length()  # enough for any product of twos and fives
    scaled = abs(x) * mpz(10) ** places
    if scaled.denominator != 1:
        return str(x)
    digits = str(scaled.numerator).rjust(places + 1, "0")
    text = f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")
    return f"-{text}" if x < 0 else text
