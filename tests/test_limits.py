"""Input beyond the stated limits is refused through the real command, in little memory."""

import io
import struct
import subprocess
import sys
import zipfile
from fractions import Fraction

import numpy as np
import PIL.Image
import pytest

from benchmarks import clips

MEMORY_CAP = 600 * 2**20  # the program and its models take over half of it
# Reports the command's peak from a small parent, since a child's count starts at its parent's size.
_MEASURED = """
import resource, subprocess, sys
subprocess.call([sys.executable, "-m", "maskid", *sys.argv[1:]], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def huge_photo(folder):
    """256 megapixels, which would take 768 MB, in a few kilobytes."""
    PIL.Image.new("1", (16_000, 16_000)).save(folder / "huge.png")
    return folder / "huge.png"


def long_video(folder):
    return clips.save([np.zeros((64, 64, 3), np.uint8)] * 400, folder / "long.mp4", rate=Fraction(1, 60))


def listing_of(folder, count, size):
    """A zip whose listing names one stored file ``count`` times, each as ``size`` bytes long."""
    one = io.BytesIO()
    with zipfile.ZipFile(one, "w") as archive:
        archive.writestr("a/1.jpg", "x")
    head, mark, rest = one.getvalue().partition(b"PK\x01\x02")
    entry = bytearray(mark + rest[:-22])
    entry[24:28] = struct.pack("<I", size)
    total, end = len(entry) * count, len(head) + len(entry) * count
    tail = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, count, count, total, len(head))
    tail += struct.pack("<4sLQL", b"PK\x06\x07", 0, end, 1)
    tail += struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, total, len(head), 0)
    (folder / "people.zip").write_bytes(head + entry * count + tail)
    return folder / "people.zip"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's count of memory")
@pytest.mark.parametrize(
    ("command", "make", "said"),
    [
        ("identify", huge_photo, "more than 210 megapixels"),
        ("identify", long_video, "longer than 360 minutes"),
        ("enroll", lambda folder: listing_of(folder, 2_000_000, 1), "more than 1,000,000 files"),
        ("evaluate", lambda folder: listing_of(folder, 20, 2**30), "unpacks to more than 16,384 MB"),
    ],
    ids=["pixels", "length", "files", "bytes"],
)
def test_refused_within_the_memory_cap(command, make, said, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, command, make(tmp_path)], capture_output=True, text=True
    )
    assert said in done.stderr
    assert int(done.stdout) < MEMORY_CAP
