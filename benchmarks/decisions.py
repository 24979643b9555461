"""Decisions on one row of 50,257 logits, with radius 0.05 and a temperature in [0.7, 1.3].

Give an NPY file of real logits to use its first row in place of the random one.
"""

import sys
import time

import numpy as np

import verified as vf
from measure import report

TOKENS = 50_257


def seconds(run):
    start = time.process_time()
    result = run()
    return time.process_time() - start, result


def main():
    random = np.random.default_rng(0)
    if sys.argv[1:]:
        logits = np.atleast_2d(np.load(sys.argv[1]))[0]
    else:
        logits = random.normal(0, 3, TOKENS).astype(np.float32)
    problem = vf.Softmax(logits, radius="0.05", temperature=("0.7", "1.3"))
    order = np.argsort(-logits)
    print(f"CPU seconds on {len(logits):,} tokens")
    report("loading the kernel, once in a process", seconds(problem.bounds)[0])
    report("top_k(50)", seconds(lambda: problem.top_k(50))[0], at_most=1)
    report("top_p(0.9)", seconds(lambda: problem.top_p("0.9"))[0], at_most=1)
    sets = {
        "the 100 most probable": order[:100],
        "ranks 101 to 200": order[100:200],
        "100 at random": random.choice(len(logits), 100, replace=False),
    }
    for name, members in sets.items():
        spent, found = seconds(lambda members=members: problem.subset_range(members))
        assert found.converged
        inner = "" if found.argmax.k in problem.k else ", peak at an inner k"
        report(f"subset_range, {name}{inner}", spent, at_most=5)
    values = random.normal(size=len(logits))
    fixed = vf.Softmax(logits, radius="0.05")
    report("subset_range, k = 1", seconds(lambda: fixed.subset_range(order[:100]))[0])
    report("expectation_range, k = 1", seconds(lambda: fixed.expectation_range(values))[0])
    report("expectation_range", seconds(lambda: problem.expectation_range(values))[0])


if __name__ == "__main__":
    main()
