"""Where a command's result goes, and in which format."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from verified.arithmetic.errors import InputError, quoted
from verified.arithmetic.limits import MAX_DIGITS
from verified.cli.arguments import Callback, option_group
from verified.cli.messages import counted, note, progress
from verified.files.atomic import atomic_write
from verified.files.report import FLOAT_DIGITS, TEXT_FORMATS, Report

TABLE_DIGITS = 6
TERMINAL_ROWS = 1000

_SUFFIXES = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json", ".npz": "npz"}


class _Unseekable(io.RawIOBase):
    """Standard output for a zip writer, whose going back to mend a header would fail after `>>`."""

    def write(self, data: Any) -> int:
        return sys.stdout.buffer.write(data)


@dataclass(frozen=True)
class Output:
    digits: int | None
    asked_format: str | None
    path: str

    @property
    def format(self) -> str:
        suffix = Path(self.path).suffix.lower()
        if self.asked_format is None and suffix not in _SUFFIXES:
            raise InputError(
                f"the suffix {quoted(suffix)} names no format; "
                "use .txt, .csv, .json or .npz, or give --format"
            )
        return self.asked_format or _SUFFIXES[suffix]

    @property
    def printed_digits(self) -> int:
        return self.digits or (TABLE_DIGITS if self.format == "table" else FLOAT_DIGITS)

    @contextmanager
    def open(self, source: str | None) -> Iterator[BinaryIO]:
        """Open before the work starts, so that a bad path fails at once. `source` is spared."""
        if self.format == "npz" and self.printed_digits > FLOAT_DIGITS:
            raise InputError(f"NPZ holds float64, so at most {FLOAT_DIGITS} digits")
        if self.path != "-":
            with open_sparing(self.path, source) as stream:
                yield stream
            return
        if self.format == "npz" and sys.stdout.isatty():
            raise InputError("NPZ is not for a terminal; give --output")
        yield cast(BinaryIO, _Unseekable()) if self.format == "npz" else sys.stdout.buffer
        sys.stdout.buffer.flush()

    def write(self, stream: BinaryIO, report: Report, count: int) -> None:
        """Write a report of `count` rows in a text format."""

        def emit(rows: Iterable[Sequence[Any]]) -> None:
            for text in TEXT_FORMATS[self.format](replace(report, rows=rows)):
                stream.write(text.encode())
            stream.flush()

        if not stream.isatty():
            with progress("Writing", count) as advance:
                emit(counted(report.rows, advance, step=100))
        elif self.format == "table" and count > TERMINAL_ROWS:
            emit(islice(report.rows, TERMINAL_ROWS))
            note(f"these are the first {TERMINAL_ROWS:,} of {count:,} rows; --output writes all")
        else:
            emit(report.rows)


@contextmanager
def open_sparing(path: str, source: str | None) -> Iterator[BinaryIO]:
    """Write a file atomically, unless it is the input: the file `source`, or "-"."""
    with suppress(OSError):  # with no such file, or no descriptor, nothing can be destroyed
        if source is not None and os.path.isfile(path):
            read = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
            if os.path.samestat(read, os.stat(path)):
                raise InputError(f"{quoted(path)} is the input file; write to another")
    with atomic_write(Path(path)) as stream:
        yield stream


def output_group(most_digits: int, digits_help: str, *more: str) -> Callable[[Callback], Callback]:
    """The options that make an `Output`, for the text formats and any `more`."""
    return option_group(
        "output",
        Output,
        click.option(
            "--digits", "-d", type=click.IntRange(1, most_digits), metavar="N", help=digits_help
        ),
        click.option(
            "--format",
            "-f",
            "asked_format",
            type=click.Choice([*TEXT_FORMATS, *more], case_sensitive=False),
            help="Default: by the suffix of --output, or a table.",
        ),
        click.option(
            "--output", "-o", "path", metavar="FILE", default="-", help="Write the result to FILE."
        ),
    )


output_options = output_group(
    MAX_DIGITS,
    f"Significant digits to compute and print. Default: print {TABLE_DIGITS} in a table, "
    f"otherwise {FLOAT_DIGITS}.",
    "npz",
)
