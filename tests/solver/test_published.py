"""The classic test functions of global optimisation (Dixon and Szegő, 1978, and Rosenbrock).

Three minima are known exactly. The others are published to 15 digits, as in the test set of Huyer
and Neumaier's MCS. There the test runs Newton's method in 50 digits from the published minimiser,
checks that its value rounds to the published one, and requires the solver to enclose that longer
value with no tolerance.

Some sources shorten Hartmann's 0.03815 to 0.0381, which moves the minimum by 2e-6.
"""

from fractions import Fraction

import mpmath
import pytest

import verified as vf
from backends import on_every_arithmetic

MP = mpmath.mp.clone()
MP.dps = 50


def camel(v, exp):
    x, y = v
    return (4 - 21 * x**2 / 10 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def hartmann(v, exp):
    heights = [10, 12, 30, 32]
    scales = [[30, 100, 300], [1, 100, 350], [30, 100, 300], [1, 100, 350]]
    centers = [[36890, 11700, 26730], [46990, 43870, 74700], [10910, 87320, 55470]]
    centers.append([3815, 57430, 88280])
    return -sum(
        h * exp(-sum(a * (10**5 * x - p) ** 2 for x, a, p in zip(v, s, c, strict=True)) / 10**11)
        for h, s, c in zip(heights, scales, centers, strict=True)
    ) / 10  # fmt: skip


def shekel(v, exp):
    wells = [((4,) * 4, 1), ((1,) * 4, 2), ((8,) * 4, 2), ((6,) * 4, 4), ((3, 7, 3, 7), 4)]
    return -sum(
        10 / (10 * sum((x - a) ** 2 for x, a in zip(v, center, strict=True)) + c)
        for center, c in wells
    )


def assert_solved(found, truth):
    assert found.converged
    assert truth in found.value
    assert found.value.width <= Fraction(1, 10**9)


@pytest.mark.parametrize(
    ("f", "box", "start", "published"),
    [
        (camel, [(-3, 3), (-2, 2)], [0.0898, -0.7126], "-1.03162845348988"),
        (hartmann, [(0, 1)] * 3, [0.114614, 0.555649, 0.852547], "-3.86278214782076"),
        (shekel, [(0, 10)] * 4, [4, 4, 4, 4], "-10.1531996790582"),
    ],
)
def test_minima_known_to_some_digits(f, box, start, published):
    def value(*v):
        return f(v, MP.exp)

    def gradient(*v):
        return [MP.diff(value, v, [int(i == j) for j in range(len(v))]) for i in range(len(v))]

    truth = value(*MP.findroot(gradient, start))
    assert MP.nstr(truth, len(published) - 2) == published
    assert_solved(vf.minimize(lambda v: f(v, vf.exp), box, tol="1e-9"), MP.nstr(truth, 45))


@on_every_arithmetic
def test_branin(name):
    f = "(y - 5.1/(4*pi^2)*x^2 + 5/pi*x - 6)^2 + 10*(1 - 1/(8*pi))*cos(x) + 10"
    found = vf.minimize(f, {"x": (-5, 10), "y": (0, 15)}, tol="1e-9", arithmetic=name)
    assert_solved(found, "5/(4*pi)")


def test_goldstein_price():
    f = (
        "(1 + (x + y + 1)^2 * (19 - 14*x + 3*x^2 - 14*y + 6*x*y + 3*y^2))"
        " * (30 + (2*x - 3*y)^2 * (18 - 32*x + 12*x^2 + 48*y - 36*x*y + 27*y^2))"
    )
    assert_solved(vf.minimize(f, {"x": (-2, 2), "y": (-2, 2)}, tol="1e-9"), 3)


@pytest.mark.parametrize("n", [2, 5])
def test_rosenbrock(n):
    def f(x):
        return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(n - 1))

    assert_solved(vf.minimize(f, [(-5, 10)] * n, tol="1e-9"), 0)


@on_every_arithmetic
def test_a_spike_that_sampling_misses(name):
    f = "(x - 0.3141593)^2 - exp(-((x - 0.3141593) / 1e-6)^2)"
    assert_solved(vf.minimize(f, {"x": (0, 1)}, tol="1e-9", arithmetic=name), -1)
    # On a slope that leads a local search away. The minimum is 5e-13 left of the centre.
    found = vf.minimize("x - exp(-((x - 0.7312345) / 1e-6)^2)", {"x": (0, 1)}, arithmetic=name)
    assert_solved(found, "0.7312345 - 5e-13 - exp(-25e-14)")
