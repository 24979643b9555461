"""Keep hardware floats in IEEE 754's default mode while our code runs.

`torch.set_flush_denormal(True)` and libraries built with -ffast-math leave a thread flushing
subnormals, and `fesetround` changes how it rounds. Either would void every error bound.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from verified.arithmetic.errors import FloatModeError

P = ParamSpec("P")
R = TypeVar("R")

# Variables, not literals, so that Python does not fold the probe at compile time.
_LEAST_NORMAL = sys.float_info.min
_SMALL = float.fromhex("0x1p-60")

# FE_DFL_ENV of glibc and musl. Where it means something else, we do not try.
_DEFAULT_ENVIRONMENT = ctypes.c_void_p(-1) if sys.platform == "linux" else None


def is_default_mode() -> bool:
    """Whether this thread keeps subnormals and rounds to nearest."""
    return (
        _LEAST_NORMAL * 0.5 * 2.0 == _LEAST_NORMAL  # neither flushed nor read as zero
        and 1.0 + _SMALL == 1.0  # not upward
        and 1.0 - _SMALL == 1.0  # neither downward nor towards zero
    )


def in_default_mode(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` in the default mode and restore the caller's mode, or refuse to run it."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        if is_default_mode():
            return function(*args, **kwargs)
        if _DEFAULT_ENVIRONMENT is not None:
            libc = ctypes.CDLL(None)
            saved = ctypes.create_string_buffer(1024)  # far more than any fenv_t
            if libc.fegetenv(saved) == 0:
                try:
                    libc.fesetenv(_DEFAULT_ENVIRONMENT)
                    if is_default_mode():
                        return function(*args, **kwargs)
                finally:
                    libc.fesetenv(saved)
        raise FloatModeError(
            "this thread flushes subnormal numbers or does not round to nearest, so no bound can "
            "be guaranteed; look for torch.set_flush_denormal(True), fesetround, or a library "
            "built with -ffast-math"
        )

    return guarded
