"""What the commands that run the solver share."""

from verified.arithmetic.errors import InputError
from verified.arithmetic.limits import MAX_DIGITS
from verified.arithmetic.literal import Rational
from verified.cli.output import Output, output_group
from verified.files.report import FLOAT_DIGITS, TEXT_FORMATS

text_output_options = output_group(
    MAX_DIGITS, "Significant digits to print. Default: enough for the tolerance."
)


def require_text(output: Output) -> None:
    if output.format not in TEXT_FORMATS:
        raise InputError("this command writes a table, CSV or JSON")


def digits_to_print(output: Output, tol: Rational, whole_digits: int = 0) -> int:
    """Enough to show `tol` in a number with `whole_digits` before the point."""
    needed = whole_digits + (1 // tol).num_digits()
    least = 6 if output.format == "table" else FLOAT_DIGITS
    return output.digits or min(max(int(needed), least), MAX_DIGITS)
