"""`verified check`."""

from typing import BinaryIO

import click

from verified.check import Refused, echo, verify


@click.command("check", no_args_is_help=True)
@click.argument("file", type=click.File("rb"))
@click.option("--no-limit", is_flag=True, help="Check however much work it takes.")
@click.pass_context
def command(context: click.Context, file: BinaryIO, no_limit: bool) -> None:
    """Check a certificate, and print what it proves."""
    try:
        click.echo(echo(verify(file.read(), not no_limit)))
    except Refused as error:
        cause, status = error.args
        click.echo(f"Refused: {cause}", err=True)
        context.exit(status)
