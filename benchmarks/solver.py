"""The solver on the textbook softmax formula: one class's greatest probability, to 1e-9.

Run `python benchmarks/solver.py [ARITHMETIC]`. The utilities are sorted N(0, 1) draws ± 0.05, the
class is number n/4, and k lies in [0, 2]. Counted from the greatest utility, that class peaks at an
inner k once n is 10 or more. Counted from the least, it peaks at k = 0.
"""

import sys
import time

import numpy as np

import verified as vf
from measure import report

SECONDS = {3: None, 10: None, 30: 0.5, 100: 3, 1000: 60}
BOXES = 299


def maximize(utilities, arithmetic):
    def negated(x):
        weights = [vf.exp(x[-1] * u) for u in x[:-1]]
        return -weights[len(weights) // 4] / sum(weights)

    lower, upper = utilities - 0.05, utilities + 0.05
    box = [*zip(lower, upper, strict=True), (0, 2)]
    start = time.process_time()
    found = vf.minimize(negated, box, timeout=None, arithmetic=arithmetic)
    seconds = time.process_time() - start
    [closed] = vf.Softmax(lower, upper, k=(0, 2)).ranges(classes=len(utilities) // 4)
    value = -found.value
    if not (found.converged and value.lower <= closed.upper and closed.max.lower <= value.upper):
        raise SystemExit(f"wrong result: {found} against {closed.max}")
    return found.boxes, seconds


def main(arithmetic="mpfr"):
    maximize(np.arange(3.0), arithmetic)  # loads the modules
    for order, step in ("greatest", -1), ("least", 1):
        print(f"Class n/4 from the {order}, on {arithmetic}: the worst of three draws")
        for n, target in SECONDS.items():
            draws = (np.sort(np.random.default_rng(seed).normal(size=n)) for seed in range(3))
            boxes, seconds = zip(*(maximize(u[::step], arithmetic) for u in draws), strict=True)
            report(f"n = {n}: boxes", max(boxes), at_most=BOXES)
            report(f"n = {n}: CPU seconds, tracing included", max(seconds), at_most=target)


if __name__ == "__main__":
    main(*sys.argv[1:])
