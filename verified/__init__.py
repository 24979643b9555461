"""Rigorous bounds on softmax and discrete-choice probabilities.

Every bound that this package returns or prints contains the true value. Where it cannot give one,
it raises an error that names the cause. Names load on first use, so importing costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verified.arithmetic.errors import DomainError as DomainError
    from verified.arithmetic.errors import FloatModeError as FloatModeError
    from verified.arithmetic.errors import InputError as InputError
    from verified.arithmetic.errors import UndecidedError as UndecidedError
    from verified.arithmetic.interval import Interval as Interval
    from verified.arithmetic.results import Bounds as Bounds
    from verified.arithmetic.results import Range as Range
    from verified.arithmetic.verdict import Verdict as Verdict
    from verified.choice.softmax import Softmax as Softmax
    from verified.choice.softmax import softmax_bounds as softmax_bounds
    from verified.choice.witness import Witness as Witness

_NAMES = {
    "arithmetic.errors": ["DomainError", "FloatModeError", "InputError", "UndecidedError"],
    "arithmetic.interval": ["Interval"],
    "arithmetic.results": ["Bounds", "Range"],
    "arithmetic.verdict": ["Verdict"],
    "choice.softmax": ["Softmax", "softmax_bounds"],
    "choice.witness": ["Witness"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("verified-softmax")
    if name not in _MODULES:
        raise AttributeError(f"module 'verified' has no attribute {name!r}")
    return getattr(import_module(f"verified.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
