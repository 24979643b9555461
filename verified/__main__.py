"""`python -m verified` is the `verified` command."""

from verified.cli.main import main

main(prog_name="verified")
