"""The server's threads share their memory."""

import platform
import subprocess
import sys

import pytest

_THREADS = """
import ctypes, threading
from maskid.heap import share_one_heap
{first}
together = threading.Barrier(4)
threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(4)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
ctypes.CDLL(None).malloc_stats()
"""


def heaps(first):
    command = [sys.executable, "-c", _THREADS.format(first=first)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr.count("Arena ")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc gives threads heaps of their own")
def test_threads_share_one_heap(monkeypatch):
    monkeypatch.delenv("MALLOC_ARENA_MAX", raising=False)
    assert heaps("share_one_heap()") == 1 < heaps("")
