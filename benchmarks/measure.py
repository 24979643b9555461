"""What the benchmarks share: timing contenders side by side, and printing figures with targets."""

import time
import tracemalloc


def best_times(contenders, rounds=31):
    """The least time of each function. They take turns, so a busy moment hits all alike."""
    times = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def peak_memory(run):
    """The most bytes held at once during a call. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def report(label, figure, at_most=None, at_least=None):
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most}: {'met' if figure <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target >= {at_least}: {'met' if figure >= at_least else 'MISSED'}"
    print(f"  {label:<62}{figure:>10.3g}  {verdict}".rstrip(), flush=True)
