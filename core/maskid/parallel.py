"""Per-photo work on every core.

Inference and image decoding release the interpreter lock, and one single-threaded inference per core
is faster than threads inside an inference, so the workers are threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES, 16)

_thread = threading.local()


def mark_worker() -> None:
    """Declare that this thread is one of several that already fill the cores."""
    _thread.is_worker = True


def cores_are_free() -> bool:
    """Whether work started from this thread may spread over the cores."""
    return WORKERS > 1 and not getattr(_thread, "is_worker", False)


def map_ordered(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on every core. Only a few items are in hand at once, so memory stays flat.

    Calls may nest: the outermost one with more than one item gets the cores.
    """
    rest = iter(items)
    head = list(islice(rest, 2))
    if len(head) < 2 or not cores_are_free():
        yield from map(function, chain(head, rest))
        return
    pool = ThreadPoolExecutor(WORKERS, initializer=mark_worker)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(head, rest):
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_photos(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map_ordered` for a batch job's per-photo work, which goes to Ray when ``MASKID_RAY`` is set.

    ``function`` and the items must then be picklable. A `Pack` is.
    """
    if address := os.environ.get("MASKID_RAY"):
        from maskid.cluster import map_on_ray

        return map_on_ray(function, items, address)
    return map_ordered(function, items)
