"""Per-photo work on a Ray cluster. Every node needs maskid, and the photos and models at the same paths."""

import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import urlsplit

from maskid import config
from maskid.errors import MaskidError
from maskid.parallel import mark_worker

T = TypeVar("T")
R = TypeVar("R")

_BATCH, _RETRIES = 32, 5
LOOPBACK_ONLY = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Despite its name, setting this variable to 0 keeps Ray on loopback on every system."""


def _work(function: Callable[[T], R], items: list[T]) -> list[R]:
    mark_worker()  # Ray gives each task one core
    return [function(item) for item in items]


def _prepare(address: str) -> None:
    """Set what Ray reads on import, and try the address, since Ray would keep trying for ten minutes."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # it would copy the whole checkout, store included
    if address == "local":
        os.environ[LOOPBACK_ONLY] = "0"
    elif address != "auto":
        url = urlsplit(address if "//" in address else f"//{address}")
        socket.create_connection((url.hostname, url.port or 6379), timeout=10).close()


def map_on_ray(function: Callable[[T], R], items: Iterable[T], address: str) -> Iterator[R]:
    """Like `map`. Ray runs a batch again if its worker dies, so ``function`` must be safe to repeat."""
    try:
        _prepare(address)
        import ray

        if not ray.is_initialized():
            shared = {
                "MASKID_DATA": str(config.data_dir()),
                "MASKID_LANDMARKS": os.getenv("MASKID_LANDMARKS", ""),
            }
            quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
            ray.init(address, runtime_env={"env_vars": shared}, include_dashboard=False, **quiet)
    except ImportError:
        raise MaskidError(
            'Ray is not installed. In maskid\'s folder, run `pip install -e ".[ray]"`.'
        ) from None
    except (OSError, ValueError) as error:
        raise MaskidError(f"There is no Ray cluster at {address}: {error}") from None
    task: Any = ray.remote(max_retries=_RETRIES)(_work)
    job, rest = ray.put(function), iter(items)
    pending: deque[ray.ObjectRef] = deque()
    try:
        while True:
            while len(pending) < 3 * ray.cluster_resources().get("CPU", 1) and (
                batch := list(islice(rest, _BATCH))
            ):
                pending.append(task.remote(job, batch))
            if not pending:
                return
            yield from ray.get(pending.popleft())
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise (
            cause if isinstance(cause, MaskidError) else MaskidError(f"A Ray worker failed: {cause}")
        ) from None
    finally:
        for reference in pending:
            ray.cancel(reference)
