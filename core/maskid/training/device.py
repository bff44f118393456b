"""Where training runs, and in what precision."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from maskid.errors import InputError
from maskid.parallel import WORKERS

_MOST_SHARDS = 4


def pick_device(name: str | None = None) -> torch.device:
    """The device named, else a GPU if PyTorch sees one, else the CPU."""
    found = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if name is None:
        return found or torch.device("cpu")
    usable = ["cpu", *(f"{found.type}{suffix}" for suffix in _suffixes() if found)]
    if name not in usable:
        raise InputError(f"PyTorch sees no device named {name}. Choose from {', '.join(usable)}.")
    return torch.device(name)


def _suffixes() -> list[str]:
    return ["", *(f":{index}" for index in range(torch.accelerator.device_count()))]


def shard_count(device: torch.device) -> int:
    """Into how many parts to cut a batch, to run them side by side.

    PyTorch's own threads meet after every operation. A thread for each part is faster on a small network, and
    many times faster when other programs are using the cores too.
    """
    return min(WORKERS, _MOST_SHARDS) if device.type == "cpu" else 1


@contextmanager
def threads_divided(shards: int) -> Iterator[None]:
    """Leave each of ``shards`` threads its part of PyTorch's."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, before // shards))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def fast_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 where the hardware computes in it. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.autocast("cpu", torch.bfloat16, native)
