"""Compiling code that calls both the kernel and this folder."""

import hashlib
from functools import cache
from pathlib import Path

from verified.kernel import jit as kernel


@cache
def _version(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


def entry(function: kernel.F) -> kernel.F:
    """The kernel's `entry`, compiled anew after a change here or in the function's own folder."""
    for file in (__file__, function.__code__.co_filename):
        function.__qualname__ += f"_{_version(Path(file).parent)}"  # which names the cache file
    return kernel.entry(function)
