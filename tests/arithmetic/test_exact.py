from decimal import Decimal
from fractions import Fraction
from math import inf, nan, nextafter

import gmpy2
import mpmath
import numpy as np
import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

import oracle
from backends import needs_pyinterval
from verified import InputError, Interval
from verified.arithmetic.backends import arithmetic_named
from verified.arithmetic.exact import compare, enclose, exact, for_users, to_floats


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0.1, Fraction(0.1)),
        ("0.1", Fraction(1, 10)),
        (" −1.5E+2 ", -150),
        ("007", 7),
        ("0e99999999999", 0),
        ("1" * 9000, (10**9000 - 1) // 9),
        (Decimal("1e-400"), Fraction(1, 10**400)),
        (Fraction(2, 7), Fraction(2, 7)),
        (2**70 + 1, 2**70 + 1),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float16(0.1), Fraction(819, 8192)),
        (np.array(2.5), Fraction(5, 2)),
        (gmpy2.mpfr(2**80 + 1, 100), 2**80 + 1),
        (gmpy2.mpz(3), 3),
        (mpmath.fadd(-(2**80), 0.5, exact=True), Fraction(1, 2) - 2**80),
        (mpmath.mpf(0), 0),
        (mpmath.mpf("-inf"), -inf),
        (Decimal("Infinity"), inf),
        (np.float32("-inf"), -inf),
        ("-Inf", -inf),
        ("1/3 + 2*(1 - 4)", Fraction(-17, 3)),
        ("-2**2", -4),
        ("2^-3^2", Fraction(1, 512)),
        ("8/4/2 - 1 - 1", -1),
        ("sqrt(4) + LN(1) + abs(-1)", 3),
        ("+".join(["1"] * 5000), 5000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_numbers_mean_what_they_say(value, expected):
    assert for_users(exact(value)) == expected


@given(st.decimals(allow_nan=False, allow_infinity=False), st.integers(-400, 400))
def test_decimal_text(mantissa, exponent):
    text = f"{mantissa:f}e{exponent}"
    assert for_users(exact(text)) == Fraction(text)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("log(0.6)", lambda: arb("0.6").log()),
        ("e**pi - erf(1/2)*cos(3)", lambda: arb.pi().exp() - arb("0.5").erf() * arb(3).cos()),
        ("-(2**0.5)", lambda: -arb(2).sqrt()),
        ("1.0001**100000", lambda: arb("1.0001") ** 100000),
        ("sin(1e300)", lambda: arb(10**300).sin()),
        ("1/(exp(1e-200) - 1)", lambda: 1 / arb("1e-200").expm1()),
        ("+".join(["pi"] * 3000), lambda: 3000 * arb.pi()),
    ],
    ids=range(7),
)
def test_formulas_are_enclosed_tightly(text, truth):
    found = Interval(text, precision=200)
    with oracle.precision(3000):
        oracle.assert_contains(*found, truth())
        for end in found:
            oracle.assert_close(end, truth(), 2.0**-195)
    if len(text) < 100:
        assert exact(repr(exact(text))) == exact(text)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1e99999999999", "out of range"),
        ("1e-10001", "out of range"),
        ("1e" + "9" * 9000, "out of range"),
        (Decimal("1e999999999"), "out of range"),
        (mpmath.mpf(2) ** 10**15, "out of range"),
        (gmpy2.mpfr("1e-300000000"), "out of range"),
        (10**10001, "out of range"),
        ("9**9**9**9", "out of range"),
        ("sin(exp(exp(20)))", "out of range"),
        ("0." + "1" * 100_001, "digits"),
        ("1+" * 20_000 + "1", "characters"),
        ("(" * 101 + "1" + ")" * 101, "levels"),
        ("-" * 5000 + "1", "levels"),
        ("1/0", "division by zero"),
        ("1/(log(4) - 2*log(2))", "division by zero"),
        ("log(-1)", "log"),
        ("(-8)**(1/3)", "negative"),
        ("__import__('os')", "found '__import__' at character 1"),
        ("1 2", "found '2' at character 3"),
        ("1,5", "found ','"),
        ("exp 1", r"expected '\('"),
        ("", "found the end"),
        ("NaN", "NaN"),
        (nan, "NaN"),
        (mpmath.mpf("nan"), "NaN"),
        (mpmath.pi, "as text"),
        (True, "not a real number"),
        (arb(0, 1), "not a real number"),
        (np.timedelta64(5, "ns"), "not a real number"),
        (np.ma.masked, "masked"),
        ("1/(" + "+".join(["erf(100)"] * 9) + " - 9)", "division by zero"),
        (1j, "not a real number"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_refusals(value, message):
    with pytest.raises(InputError, match=message) as caught:
        exact(value)
    assert len(str(caught.value)) < 300


def test_comparison():
    assert compare(exact("pi"), exact("355/113")) == -1
    assert compare(exact("pi + 1e-5000"), exact("pi")) == 1
    assert compare(exact("log(0.6)"), exact("log(3/5)")) == 0
    assert compare(exact("pi"), inf) == -1
    assert compare(exact("log(4)"), exact("2*log(2)")) is None


@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_beside_a_float_is_rounded_outward(sign):
    beside = (nextafter(1, 0), 1) if sign < 0 else (1, nextafter(1, 2))
    for text in (f"1 + {sign}e-16/7", f"1 + {sign}e-30"):
        assert to_floats(exact(text)) == beside


@needs_pyinterval
def test_a_formula_is_rounded_outward_into_a_narrower_range():
    lower, upper = enclose(exact("exp(-800)"), arithmetic_named("pyinterval", 53))
    assert lower == 0 < upper
