"""Logit probabilities in Arb, and membership of a region in fractions."""

from fractions import Fraction

import numpy as np
from flint import arb, fmpq, fmpq_mat

import verified as vf
from oracle import ball, precision

BITS = 256


def rational(x):
    return Fraction(x) if isinstance(x, str | int) else Fraction(*map(int, x.as_integer_ratio()))


def fractions(values):
    return np.vectorize(rational, otypes=[object])(np.array(values, dtype=object))


def probability(utilities, own):
    with precision(BITS):
        leads = [ball(utility - utilities[own]) for utility in utilities]
        if any(lead > 10**6 for lead in leads):
            return arb(0, "1e-100000")
        terms = [lead.exp() if lead > -(10**6) else arb(0, "1e-100000") for lead in leads]
        return 1 / sum(terms)


def share(attributes, coefficients, own, available=None, weights=None):
    available = np.ones(np.shape(attributes)[:2], bool) if available is None else available
    weights = fractions([1] * len(attributes) if weights is None else weights)
    total = arb(0)
    with precision(BITS):
        for case, offered, weight in zip(attributes, available, weights, strict=True):
            if offered[own]:
                utilities = fractions(case[offered]) @ fractions(coefficients)
                total += ball(weight / weights.sum()) * probability(utilities, offered[:own].sum())
    return total


def holds(lower, upper, value):
    with precision(BITS):
        return not ball(lower) > value and not ball(upper) < value


def assert_range(found, function, points):
    """The witnesses' values lie in the ends' enclosures, and no point's value lies outside."""
    assert holds(*found.min, function(found.argmin))
    assert holds(*found.max, function(found.argmax))
    for point in points:
        assert holds(found.lower, found.upper, function(point))


def chi_squared(square, degrees):
    with precision(BITS):
        return (ball(square) / 2).gamma_lower(arb(degrees) / 2, regularized=1)


def mahalanobis(point, center, covariance):
    """The square of the distance, for a covariance that has an inverse."""

    def matrix(rows):
        return fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])

    covariance = fractions(covariance)
    step = matrix((fractions(point) - fractions(center))[:, None])
    square = (step.transpose() * matrix((covariance + covariance.T) / 2).solve(step))[0, 0]
    return Fraction(int(square.p), int(square.q))


class RandomRegion:
    """A box or an ellipsoid in decimals, with a test of membership and members to try."""

    def __init__(self, rng, dimension, is_round, size=1.0):
        self.rng, self.is_round = rng, is_round
        self.center = fractions(np.char.mod("%.2f", rng.normal(size=dimension) * size))
        if is_round:
            self.root = rng.normal(size=(dimension, dimension)) + np.eye(dimension)
            self.root *= size / 4
            self.covariance = self.root @ self.root.T
            self.region = vf.Ellipsoid(self.center, self.covariance, "0.9")
        else:
            sizes = rng.uniform(size=dimension) * size * (rng.uniform(size=dimension) > 0.15)
            self.radius = fractions(np.char.mod("%.3g", sizes))
            self.region = vf.Box(self.center - self.radius, self.center + self.radius)

    def __contains__(self, point):
        if not self.is_round:
            return (abs(fractions(point) - self.center) <= self.radius).all()
        square = mahalanobis(point, self.center, self.covariance)
        with precision(BITS):
            return chi_squared(square, len(point)) < arb("0.9")

    def extremes(self, function):
        """Members near the least and the greatest of a function of float points, by sampling."""
        dimension, points = len(self.center), []
        for sign in (1, -1):
            best = np.zeros(dimension)
            for spread in 4 * 0.6 ** np.arange(28):
                z = np.vstack([best, best + spread * self.rng.normal(size=(100, dimension))])
                if self.is_round:
                    z /= np.maximum(np.linalg.norm(z, axis=1, keepdims=True), 1)
                    steps = z @ self.root.T * float(self.region.radius.lower) * (1 - 1e-10)
                else:
                    z = z.clip(-1, 1)
                    steps = z * self.radius.astype(float)
                chosen = (sign * function(self.center.astype(float) + steps)).argmin()
                best = z[chosen]
            step = fractions(steps[chosen]) if self.is_round else fractions(best) * self.radius
            points.append(self.center + step)
        return [point for point in points if point in self]
