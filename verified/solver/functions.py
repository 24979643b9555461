"""The functions that users call inside a function for the solver, or on an `Interval`.

On a plain number they give an `Interval`. Inside a function that is being traced they give the
exact constant instead, so that `sqrt(2) * x` can be solved to any precision.
"""

from functools import reduce
from typing import Any

import numpy as np

from verified.arithmetic.interval import Interval
from verified.arithmetic.mpfr import mpfr_arithmetic
from verified.solver.expression import Expression, apply
from verified.solver.graph import is_tracing


def _call(name: str, *operands: Any) -> Any:
    if any(isinstance(x, np.ndarray) and x.ndim for x in operands):
        return np.frompyfunc(lambda *entries: _call(name, *entries), len(operands), 1)(*operands)
    if is_tracing() or any(isinstance(x, Expression) for x in operands):
        return apply(name, *operands)
    precision = max((x.precision for x in operands if isinstance(x, Interval)), default=64)
    pairs = [tuple(Interval(x, precision=precision)) for x in operands]
    return Interval.from_pair(getattr(mpfr_arithmetic(precision), name)(*pairs), precision)


def exp(x: Any) -> Any:
    """e to the power x."""
    return _call("exp", x)


def log(x: Any) -> Any:
    """The natural logarithm, for x > 0."""
    return _call("log", x)


def sqrt(x: Any) -> Any:
    """The square root, for x >= 0."""
    return _call("sqrt", x)


def sin(x: Any) -> Any:
    """The sine of x radians."""
    return _call("sin", x)


def cos(x: Any) -> Any:
    """The cosine of x radians."""
    return _call("cos", x)


def erf(x: Any) -> Any:
    """The error function."""
    return _call("erf", x)


def minimum(x: Any, y: Any, *more: Any) -> Any:
    """The least argument. Python's `min` would have to compare them."""
    return reduce(lambda a, b: _call("min", a, b), (x, y, *more))


def maximum(x: Any, y: Any, *more: Any) -> Any:
    """The greatest argument. Python's `max` would have to compare them."""
    return reduce(lambda a, b: _call("max", a, b), (x, y, *more))
