"""The errors that the package raises on purpose."""


class InputError(ValueError):
    """The input does not describe a problem, or is past a stated limit."""


class DomainError(InputError):
    """An operation is undefined on some of an interval; on all of it if `everywhere`."""

    def __init__(self, message: str, everywhere: bool = False) -> None:
        super().__init__(message)
        self.everywhere = everywhere


class UndecidedError(ArithmeticError):
    """A comparison is true for some members of the intervals and false for others."""


class FloatModeError(RuntimeError):
    """The thread flushes subnormals or does not round to nearest, and that cannot be undone."""


def quoted(text: str) -> str:
    """A user's text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else f"{text[:40]}...{text[-15:]}")
