"""The results that users get back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verified.arithmetic.directed import End
from verified.arithmetic.interval import Interval
from verified.arithmetic.printing import text_down, text_up

Floats: TypeAlias = NDArray[np.float64]


class Bounds(NamedTuple):
    """Two float64 arrays of one shape, between which the true values lie."""

    lower: Floats
    upper: Floats

    def __repr__(self) -> str:
        def show(name: str, values: Floats, text: Callable[[float, int], str]) -> str:
            if not isinstance(values, np.ndarray):  # a lazy array, which must not be computed
                return name + repr(values)
            formatter: Any = {"all": lambda x: text(float(x), 8)}
            return name + np.array2string(values, separator=", ", prefix=name, formatter=formatter)

        lower = show("Bounds(lower=", self.lower, text_down)
        return f"{lower},\n{show('       upper=', self.upper, text_up)})"


@dataclass(frozen=True, slots=True, repr=False)
class Range:
    """The least and the greatest value of a function, each enclosed from both sides.

    The function's value at `argmin`, or its limit there, lies in `min`; likewise for `argmax`.
    If `converged` is false the enclosures are still valid, but wider than was asked.
    """

    min: Interval
    max: Interval
    argmin: Any
    argmax: Any
    converged: bool = True

    @property
    def lower(self) -> End:
        return self.min.lower

    @property
    def upper(self) -> End:
        return self.max.upper

    def __format__(self, spec: str) -> str:
        precision = max(self.min.precision, self.max.precision)
        text = format(Interval.from_pair((self.lower, self.upper), precision), spec)
        return text if self.converged else f"{text} (not converged)"

    def __str__(self) -> str:
        return format(self)

    def __repr__(self) -> str:
        return f"Range(min={self.min}, max={self.max}, converged={self.converged})"
