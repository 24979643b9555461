"""True ranges from Arb, which the product does not use, by the textbook quadratic formula.

A bound is wrong if Arb proves it so. There is no tolerance: the balls are far finer than any
bound under test.
"""

from contextlib import contextmanager
from fractions import Fraction
from math import inf

import gmpy2
from flint import arb, ctx, fmpq

BITS = 2400  # enough for the product of the two greatest floats


@contextmanager
def precision(bits):
    before, ctx.prec = ctx.prec, bits
    try:
        yield
    finally:
        ctx.prec = before


def ball(x):
    if isinstance(x, arb):
        return x
    if x in (inf, -inf):
        return arb(float(x))
    if isinstance(x, gmpy2.mpfr):
        return arb(tuple(map(int, x.as_mantissa_exp())))
    return arb(fmpq(*map(int, x.as_integer_ratio())))


def fraction(x):
    return x if x in (inf, -inf) else Fraction(*map(int, x.as_integer_ratio()))


def _differences(own, rivals):
    """The finite u_j - u_i as balls, or None if one is +inf."""
    if own == inf or not rivals:
        return []
    if own == -inf or inf in rivals:
        return None
    return [ball(fraction(rival) - fraction(own)) for rival in rivals if rival != -inf]


def _odds(differences, k):
    if differences is None:
        return inf
    if k == inf:
        return inf if any(d > 0 for d in differences) else arb(sum(d == 0 for d in differences))
    return sum(((ball(k) * d).exp() for d in differences), arb(0))


def _value(odds, log):
    if odds is inf:
        return arb(-inf) if log else arb(0)
    return -odds.log1p() if log else 1 / (1 + odds)


def value_at(utilities, available, i, k, log=False):
    """p_i at one point. Infinite utilities of available classes are limits taken before k's."""
    if i not in available:
        return _value(inf, log)
    rivals = [utilities[j] for j in available if j != i]
    return _value(_odds(_differences(utilities[i], rivals), k), log)


def _stationary(differences, a, b, steps):
    """Bisect log2(k) on the sign of S'. The result is in [a, b], and need only be near the root."""
    with precision(steps + 60):
        short = [+d for d in differences]
        left, right = arb(-1200), arb(1200)
        for _ in range(steps):
            middle = (left + right) / 2
            k = (arb(2) ** middle).mid()
            rises = (
                any(k * d > 5000 for d in short)
                or sum((d * (k * d).exp() for d in short if k * d > -5000), arb(0)).mid() >= 0
            )
            left, right = (left, middle) if rises else (middle, right)
    mantissa, exponent = k.man_exp()
    return min(max(int(mantissa) * Fraction(2) ** int(exponent), a), b)


def true_range(lower, upper, k, i, log=False, steps=70):
    """Balls around the least and greatest p_i. An inner peak is right to 2**(25 - 2 * steps)."""
    a, b = map(fraction, k)
    available = [j for j, end in enumerate(upper) if end != -inf]
    if i not in available:
        return _value(inf, log), _value(inf, log)
    if b == 0:
        return (_value(arb(len(available) - 1), log),) * 2
    worst = _differences(lower[i], [upper[j] for j in available if j != i])
    best = _differences(upper[i], [lower[j] for j in available if j != i])
    tried = {a, b}
    if a < b and any(d > 0 for d in best):
        tried.add(_stationary(best, a, b, steps))
    least = [_value(_odds(worst, each), log) for each in {a, b}]
    greatest = [_value(_odds(best, each), log) for each in tried]
    return min(least, key=arb.mid), max(greatest, key=arb.mid)


def assert_contains(lower, upper, truth):
    assert truth.rel_accuracy_bits() > 100 or truth.rad() < arb(2) ** -150, "the oracle is too weak"
    assert lower <= upper
    assert not ball(lower) > truth
    assert not ball(upper) < truth


def assert_close(bound, truth, relative):
    assert ball(bound) == truth or abs(ball(bound) - truth) <= abs(truth) * ball(relative)


def assert_kernel_range(lower, upper, least, greatest, relative):
    """The kernel's promise: containment always, and tightness for sizes that floats reach."""
    assert_contains(lower, upper, least)
    assert_contains(lower, upper, greatest)
    for bound, truth in ((lower, least), (upper, greatest)):
        if arb(1e-290) < abs(truth) < arb(1.79e308):
            assert_close(bound, truth, relative)
