"""Time and peak memory of `verified bounds` on NPY files of 0.4 and 4 GB.

Usage: python benchmarks/streaming.py [FOLDER]. It needs Linux, and 18 GB of room in the folder.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CLASSES, ROWS = 50_257, (1_000, 10_000)
JOBS = {
    "Every bound, to NPZ": ["--radius", "0.05", "--output", "out.npz"],
    "The top 5 of each row, to CSV": ["--radius", "0.05", "--top", "5", "--output", "out.csv"],
}


def write_logits(rows: int) -> None:
    rng = np.random.default_rng(0)
    with open("in.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (rows, CLASSES)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(rows):
            file.write(rng.normal(0, 3, CLASSES).astype("<f8").tobytes())
    os.sync()


def run(options: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak resident size in MB."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "verified", "bounds", "in.npy", *options]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, words, os.environ), 0)
    if status:
        raise SystemExit("the command failed")
    seconds = time.perf_counter() - start
    Path(options[-1]).unlink()
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def copy_seconds() -> float:
    """The disk's share: writing as much as the input holds."""
    start = time.perf_counter()
    shutil.copyfile("in.npy", "copy.npy")
    os.sync()
    seconds = time.perf_counter() - start
    os.unlink("copy.npy")
    return seconds


with tempfile.TemporaryDirectory(dir=Path((sys.argv[1:] or ["."])[0]).resolve()) as folder:
    os.chdir(folder)
    write_logits(50)
    run(JOBS["Every bound, to NPZ"])  # compiles the kernel
    found = {}
    for rows in ROWS:
        write_logits(rows)
        print(f"{os.path.getsize('in.npy') / 1e9:.1f} GB; a copy takes {copy_seconds():.1f} s")
        for name, options in JOBS.items():
            found[name, rows] = run(options)
            print("  {}: {:.1f} s, {:.1f} s of CPU, {:.0f} MB".format(name, *found[name, rows]))
    for name in JOBS:
        small, large = (found[name, rows] for rows in ROWS)
        ratios = (y / x for x, y in zip(small, large, strict=True))
        print(
            "{}, 10× the size: {:.1f}× the time, {:.1f}× CPU, {:.2f}× memory".format(name, *ratios)
        )
