"""The `verified` command: one thin module for each subcommand, and the parts that they share."""
