"""A file that a command reads, where "-" is standard input."""

import sys
from pathlib import Path


def read_input(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()


def input_name(path: str) -> str:
    return "standard input" if path == "-" else path
