"""Large galleries: ``python -m benchmarks.scale``.

Their vectors are made up: drawn with the mean and covariance of 1,200 real LFW faces, so that they crowd
each other as real ones do. The faces added and searched for in the store are real.
"""

import resource
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks import research
from benchmarks.accuracy import Bench
from benchmarks.timing import median_seconds, seconds
from maskid import Gallery
from maskid.arrays import Floats, unit
from maskid.matching.descriptors import Descriptor
from maskid.matching.search import VectorSet
from maskid.media import samples
from maskid.media.images import encode_jpeg
from maskid.store import people
from maskid.store.people import NewPhoto

_CHUNK = 20_000


@cache
def _real() -> Floats:
    paths = [photos[0] for photos in research.people("lfw", research.FITTING)[:1200]]
    return np.stack([one.vectors[-1] for one in Bench(research.pack_folder()).described(paths).values()])


def made_up(size: int, seed: int) -> Floats:
    mean = _real().mean(axis=0)
    _, spreads, axes = np.linalg.svd(_real() - mean, full_matrices=False)
    draws = np.random.default_rng(seed).standard_normal((size, len(spreads)), np.float32)
    return unit(mean + draws @ (axes * spreads[:, None] / np.float32(len(_real()) ** 0.5)))


def crowded_gallery(folder: Path, size: int) -> Gallery:
    """A store of ``size`` made-up people with one photo each. All of them show one picture."""
    gallery = Gallery(folder, research.pack_folder())
    jpeg, space = (
        encode_jpeg(gallery.identify(samples.astronaut())[0].face.portrait),
        gallery.current().describer.space,
    )
    for start in range(0, size, 5000):
        photos = [
            NewPhoto(
                f"Made up {n:06d}", str(n), "made up", False, jpeg + b"%d" % n, space, descriptor.to_bytes()
            )
            for n, vector in enumerate(made_up(min(5000, size - start), start), start)
            for descriptor in [Descriptor(False, np.stack([vector, vector]))]
        ]
        people.add(gallery.db, photos)
    return gallery


def vector_rows(size: int = 10**6) -> Iterator[str]:
    vectors, building = VectorSet(), 0.0
    enrolled = unit(
        made_up(200, 0)[:200] + 1.7 * made_up(200, 10**7)
    )  # a cosine of about 0.5, as across a mask
    probes = np.vstack([enrolled, made_up(200, 10**7 + 1)])
    best, exact = np.full(len(probes), -1.0), np.zeros(len(probes), int)
    for start in range(0, size, _CHUNK):
        chunk = made_up(_CHUNK, start)
        building += seconds(lambda: vectors.put(np.arange(start, start + _CHUNK), chunk))[0]  # noqa: B023
        scores = probes @ chunk.T
        exact, best = (
            np.where(scores.max(1) > best, start + scores.argmax(1), exact),
            np.maximum(best, scores.max(1)),
        )
    times, found = zip(*(seconds(lambda: vectors.nearest(probe, 11)[0][0]) for probe in probes), strict=True)  # noqa: B023
    same = np.array(found) == exact
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**9 if sys.platform == "darwin" else 10**6)
    yield f"| Search among {size:,} vectors | {np.median(times) * 1000:.1f} ms |"
    shares = f"{same[:200].mean():.1%}; {same[200:].mean():.1%}"
    yield f"| … first matches equal to exact search: enrolled; strangers | {shares} |"
    yield f"| … time to build; peak memory | {building:.0f} s; {peak:.1f} GB |"


def store_rows(scratch: Path, size: int) -> Iterator[str]:
    crowded_gallery(scratch / str(size), size)
    gallery = Gallery(scratch / str(size), research.pack_folder())
    loading, identifier = seconds(gallery.current)
    probe, numbers = gallery.identify(samples.astronaut())[0].descriptor, count()
    photos = (photos[0] for photos in research.people("lfw", research.REPORTING))
    times = {
        "load the gallery": loading,
        "search": median_seconds(lambda: identifier.matcher.match(probe), 31),
        "enrol one more photo": median_seconds(
            lambda: gallery.enroll(f"Added {next(numbers)}", next(photos))
        ),
        "forget a person": seconds(lambda: gallery.forget("Added 0"))[0],
    }
    for label, time in times.items():
        yield f"| {size:,} photos: {label} | {time * 1000:,.0f} ms |"


def rows(scratch: Path) -> Iterator[str]:
    yield "| Made-up vectors | |\n|---|---|"
    yield from vector_rows()
    for size in (10_000, 100_000):
        yield from store_rows(scratch, size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for line in rows(Path(folder)):
            print(line, flush=True)
