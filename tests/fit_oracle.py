"""Maximum likelihood by Newton's method in Arb, on the exact data. Every model is a logit here."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

BITS = 300


class Truth(NamedTuple):
    coefficients: np.ndarray
    log_likelihood: arb
    covariance: np.ndarray


def balls(values):
    def ball(x):
        x = Fraction(x)
        return arb(int(x.numerator)) / int(x.denominator)

    with ctx.workprec(BITS):
        return np.frompyfunc(ball, 1, 1)(np.array(values, object))


def maximum(cases, start, penalty=None):
    """A case is its weight and its alternatives' attributes, the chosen one first."""
    size, beta = len(start), balls(start)
    penalty = balls(np.zeros((size, size)) if penalty is None else penalty)
    cases = [(balls(weight), balls(x)) for weight, x in cases]
    with ctx.workprec(BITS):
        for _ in range(4):
            value, gradient, information = 0, -penalty @ beta, penalty
            for weight, x in cases:
                odds = np.array([u.exp() for u in x @ beta])
                p = odds / odds.sum()
                value, gradient = value + weight * p[0].log(), gradient + (x[0] - p @ x) * weight
                information = information + ((x - p @ x).T * (p * weight)) @ (x - p @ x)
            covariance = np.array(arb_mat(information.tolist()).inv().tolist())
            step = covariance @ gradient
            beta = np.array([x.mid() for x in beta + step])
        assert abs(step @ gradient) < 1e-70
    return Truth(beta, value, covariance)


def inside(bounds, truth):
    lower, upper = bounds.to_floats() if hasattr(bounds, "to_floats") else bounds
    rows = zip(np.ravel(lower).tolist(), np.ravel(truth), np.ravel(upper).tolist(), strict=True)
    return all(arb(low) <= x <= arb(high) for low, x, high in rows)


def agrees(fit, truth, free=slice(None)):
    """Whether the fit holds the truth, which is that of its `free` coefficients, row by row."""
    return (
        inside([end.ravel()[free] for end in fit.coefficients], truth.coefficients)
        and inside(fit.log_likelihood, truth.log_likelihood)
        and inside([end[free, free] for end in fit.covariance_bounds], truth.covariance)
        and np.all((fit.residuals.lower <= 0) & (fit.residuals.upper >= 0))
    )


def width(fit):
    return (fit.coefficients.upper - fit.coefficients.lower).max()
