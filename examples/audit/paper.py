"""The linear-time formula of the paper, equations (6) and (7), for `--kind bounds`."""

import numpy as np
from mpmath import iv, mpf


def in_floats(lower, upper):
    low, high = np.exp(lower), np.exp(upper)
    m = high - low
    return low / (high.sum() - m), high / (low.sum() + m)


def in_mpmath_iv(lower, upper):
    """Every operation is an interval operation, at mpmath's default of 53 bits."""
    low = [iv.exp(x) for x in lower.tolist()]
    high = [iv.exp(x) for x in upper.tolist()]
    low_sum, high_sum = sum(low), sum(high)
    least = [a / (high_sum - (b - a)) for a, b in zip(low, high, strict=True)]
    greatest = [b / (low_sum + (b - a)) for a, b in zip(low, high, strict=True)]
    return [mpf(p.a) for p in least], [mpf(p.b) for p in greatest]


def in_mpmath_iv_clipped(lower, upper):
    """The same, cut to [0, 1], which hides the divisions by intervals that contain 0."""
    least, greatest = in_mpmath_iv(lower, upper)
    return [max(p, 0) for p in least], [min(p, 1) for p in greatest]
