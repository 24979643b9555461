import math
import operator
from fractions import Fraction
from math import inf

import gmpy2
import numpy as np
import pytest
from flint import arb
from hypothesis import assume, given
from hypothesis import strategies as st

import oracle
from verified import DomainError, InputError, Interval, UndecidedError

ends = st.fractions(-20, 20, max_denominator=1000) | st.integers(-3, 3).map(Fraction)
precisions = st.sampled_from([2, 5, 24, 53, 100])
FIELD = [operator.add, operator.sub, operator.mul, operator.truediv]


@st.composite
def members(draw):
    """An interval, perhaps unbounded, and a rational in it."""
    lower, upper = sorted(draw(st.tuples(ends, ends)))
    point = lower + (upper - lower) * draw(st.fractions(0, 1) | st.sampled_from([0, 1]))
    lower, upper = draw(st.sampled_from([(lower, upper)] * 4 + [(-inf, upper), (lower, inf)]))
    return Interval(lower, upper, precision=draw(precisions)), point


@pytest.mark.parametrize("operation", FIELD)
@given(members(), members())
def test_arithmetic_contains_the_exact_result(operation, x, y):
    assume(operation is not operator.truediv or 0 not in y[0])
    found = operation(x[0], y[0])
    assert oracle.fraction(found.lower) <= operation(x[1], y[1]) <= oracle.fraction(found.upper)


@pytest.mark.parametrize("operation", FIELD)
@given(members(), members())
def test_arithmetic_is_the_tightest(operation, x, y):
    x, y = x[0], y[0]
    assume(x.width < inf and y.width < inf and (operation is not operator.truediv or 0 not in y))
    corners = [operation(oracle.fraction(a), oracle.fraction(b)) for a in x for b in y]
    precision = max(x.precision, y.precision)
    assert operation(x, y) == Interval(min(corners), max(corners), precision=precision)


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "sin", "cos", "erf", "__neg__", "__abs__"])
@given(members())
def test_functions_contain_the_true_value(name, member):
    x, point = member
    assume(name not in ("log", "sqrt") or x.lower > 0)
    with oracle.precision(1000):
        oracle.assert_contains(*getattr(x, name)(), getattr(oracle.ball(point), name)())


@given(members(), members(), st.integers(-4, 5))
def test_powers_contain_the_true_value(x, y, n):
    if n >= 0 or 0 not in x[0]:
        assert x[1] ** n in x[0] ** Interval(n)
    if x[0].lower > 0:
        with oracle.precision(1000):
            oracle.assert_contains(*x[0] ** y[0], oracle.ball(x[1]) ** oracle.ball(y[1]))


def test_turning_points_and_zero_times_infinity():
    assert Interval(-1, 2) ** 2 == Interval(0, 4)
    assert Interval(0, 4).sin().upper == 1
    assert Interval(0, 4).sin().lower > -0.76
    assert Interval(0, 3).cos().lower > -1
    assert Interval(0).cos() == Interval(1)
    assert Interval(-inf, 0).sin() == Interval(-1, 1)
    assert Interval(0) * Interval(-inf, inf) == Interval(0)
    assert Interval(0, 1) * Interval(1, inf) == Interval(0, inf)
    with oracle.precision(300):
        oracle.assert_contains(*Interval("pi", precision=200), arb.pi())


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: 1 / x,
        lambda x: x**-1,
        lambda x: x**0.5,
        lambda x: x ** Interval(1, 2),
        Interval.log,
        Interval.sqrt,
    ],
)
def test_leaving_a_domain_raises(operation):
    with pytest.raises(DomainError):
        operation(Interval(-1, 1))


@pytest.mark.parametrize("pair", [(2, 1), (inf, inf), (-inf, -inf), (0, "nan"), ("pi", 3)])
def test_bad_ends(pair):
    with pytest.raises(InputError):
        Interval(*pair)


def test_comparisons_are_certain_or_raise():
    x = Interval(1, 2)
    assert [x < 3, x <= 2, x > "1/2", x >= 1, x < "pi"] == [True] * 5
    assert [x < 1, x <= 0.5, x > 2, x >= Interval(3, 4)] == [False] * 4
    for undecided in (lambda: x < 2, lambda: x >= x, lambda: bool(x - x)):
        with pytest.raises(UndecidedError):
            undecided()
    assert "0.1" not in Interval(0.1)
    assert "sqrt(2)" in x
    assert x in Interval(0, 2)


def test_mixed_operands():
    assert Fraction(5, 7) in 1 - Interval(Fraction(2, 7))
    assert Fraction(5, 7) in Interval(1) - gmpy2.mpq(2, 7)
    assert np.float64(2) * Interval(1, 2) == Interval(2, 4)
    assert Fraction(1, 100) in Fraction(1, 10) ** Interval(2)
    assert 0.5 ** Interval(2) == Interval(0.25)
    assert 2 ** Interval(1, 2) == Interval(2, 4)
    with pytest.raises(TypeError):
        float(Interval(1))


@given(members())
def test_the_ambient_context_changes_nothing(member):
    def run(x):
        y = (abs(-x) + "1/3").sqrt().sin() ** 3 / 0.7
        return y, y.width, y.to_floats(), str(y)

    expected = run(member[0])
    with gmpy2.context(precision=2, emin=-3, emax=3, round=gmpy2.RoundUp, trap_inexact=True):
        assert run(member[0]) == expected


@given(st.fractions(), st.integers(-1100, 1100))
def test_floats_are_the_nearest_outside(value, exponent):
    value *= Fraction(2) ** exponent
    lower, upper = Interval(value).to_floats()
    assert lower <= value <= upper
    assert lower == value == upper or math.nextafter(lower, inf) == upper
