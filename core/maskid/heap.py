"""Keeping a server's memory flat as its threads come and go."""

import ctypes
import platform
from functools import cache

_M_ARENA_MAX = -8  # in glibc's malloc.h


@cache
def share_one_heap() -> None:
    """Have all later threads allocate from one heap.

    glibc gives threads heaps of their own, and what one has freed is no use to the others. Cameras and page
    reruns keep starting threads, so each of those heaps grows to the size of the largest job.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
