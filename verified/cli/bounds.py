"""`verified bounds`."""

import click
import numpy as np

from verified.cli.answers import Question
from verified.cli.arguments import NumberCommand
from verified.cli.certified import certifying
from verified.cli.layout import as_arrays, as_report
from verified.cli.output import Output, output_options
from verified.cli.problems import Source, source_options


@click.command("bounds", cls=NumberCommand, no_args_is_help=True)
@source_options
@click.option(
    "--classes", "-c", metavar="LIST", multiple=True, help="Only these names or indices: a,b,c."
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="Only the N classes of greatest upper bound in each case.",
)
@click.option("--log", is_flag=True, help="Bound the natural log of each probability.")
@click.option(
    "--certificate", metavar="FILE", help="Also write a certificate for `verified check` to FILE."
)
@output_options
def command(
    source: Source,
    classes: tuple[str, ...],
    top: int | None,
    log: bool,
    certificate: str | None,
    output: Output,
) -> None:
    """Bound each class's softmax probability.

    The utilities come from FILE (a table, JSON, NPY, NPZ or safetensors; - is standard input), or
    are typed. A table has the columns name, lower, upper or name, value[, radius], and perhaps
    case. A:B is an interval. Numbers and formulas are read exactly, and bounds are rounded outward.

    \b
    Examples:
      verified bounds car=1:2 bus=-0.5:0.5 walk=-3
      verified bounds 0 "log(0.6)" "log(0.1)" --k 0:2 --digits 30
      verified bounds logits.npy --radius 0.05 --temperature 0.7:1.3 --top 10
    """
    question = Question(classes, top, log, output.digits)
    with output.open(source.file) as stream:
        with certifying(certificate, source, output) as answer:
            answers = answer(source.problems(), question)
        if output.format == "npz":
            np.savez(stream, **as_arrays(answers, question))  # type: ignore[arg-type]
        else:
            report = as_report(answers, source, log, output.printed_digits)
            output.write(stream, report, count=sum(each.classes.size for each in answers))
