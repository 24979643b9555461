"""Write and check a certificate for every token of a language model's vocabulary.

Usage: python benchmarks/certificates.py [LOGITS.npy]   (by default, 50,257 seeded random logits)
"""

import sys
import time

import numpy as np

import verified as vf
from measure import report
from verified.check import verify
from verified.evidence.certificate import as_bytes


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def measure(title, problem, at_most=None, **options):
    print(title)
    certificate, writing = timed(vf.certify, problem, **options)
    data = as_bytes(certificate)
    report("size, MB", len(data) / 1e6)
    report("certify, CPU seconds", writing)
    report("check, CPU seconds", timed(verify, data)[1], at_most=at_most)


if __name__ == "__main__":
    random = np.random.default_rng(0).normal(0, 3, 50_257).astype(np.float32)
    logits = np.atleast_2d(np.load(sys.argv[1]) if sys.argv[1:] else random)[0]
    row = vf.Softmax(logits, radius="0.05")
    measure(f"All {len(logits):,} classes, radius 0.05, k = 1", row, at_most=30)
    paper = vf.Softmax([0, "log(0.6)", "log(0.1)"], k=(0, 2))
    measure("The paper's example, k in [0, 2], 1,000 digits", paper, digits=1000)
