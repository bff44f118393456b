"""Wall-clock timing."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def seconds(job: Callable[[], T]) -> tuple[float, T]:
    """How long a job took, and its result."""
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def median_seconds(job: Callable[[], object], repeats: int = 9) -> float:
    """The median time, after two runs that warm it up."""
    return statistics.median([seconds(job)[0] for _ in range(repeats + 2)][2:])
