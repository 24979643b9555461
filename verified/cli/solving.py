"""What the commands that run the solver share."""

import click

from verified.arithmetic.errors import InputError
from verified.arithmetic.limits import MAX_DIGITS
from verified.arithmetic.literal import Rational
from verified.cli.arguments import option_group
from verified.cli.output import Output
from verified.files.report import FLOAT_DIGITS, TEXT_FORMATS

text_output_options = option_group(
    "output",
    Output,
    click.option(
        "--digits",
        "-d",
        type=click.IntRange(1, MAX_DIGITS),
        metavar="N",
        help="Significant digits to print. Default: enough for the tolerance.",
    ),
    click.option(
        "--format",
        "-f",
        "asked_format",
        type=click.Choice(list(TEXT_FORMATS), case_sensitive=False),
        help="Default: by the suffix of --output, or a table.",
    ),
    click.option(
        "--output", "-o", "path", metavar="FILE", default="-", help="Write the result to FILE."
    ),
)


def require_text(output: Output) -> None:
    if output.format not in TEXT_FORMATS:
        raise InputError("this command writes a table, CSV or JSON")


def digits_to_print(output: Output, tol: Rational, whole_digits: int = 0) -> int:
    """Enough to show `tol` in a number with `whole_digits` before the point."""
    needed = whole_digits + (1 // tol).num_digits()
    least = 6 if output.format == "table" else FLOAT_DIGITS
    return output.digits or min(max(int(needed), least), MAX_DIGITS)
