"""Timing, as fusec bench does it."""
import statistics
import time
from collections.abc import Callable


def median_us(submit: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median of seven batches, each of which is submitted and then waited for."""

    def batch(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            submit()
        wait()
        return (time.perf_counter() - start) / runs

    batch(4)  # compiling, tuning, and capturing a CUDA graph
    runs = max(1, min(100, int(0.025 / batch(2))))
    return statistics.median(batch(runs) for _ in range(7)) * 1e6
