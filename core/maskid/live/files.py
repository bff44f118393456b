"""Identification of every frame of a video file.

One thread decodes and plans scans, others scan, and the caller's follows and names the faces. What each
computes does not depend on timing, so the result is the same on every run.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from maskid.arrays import Floats
from maskid.errors import InputError
from maskid.faces.find import suppress
from maskid.gallery import Gallery
from maskid.gallery.identifier import Identification
from maskid.live.naming import Namer, Seen, Summary, look_at
from maskid.live.scanning import Planner, around, propose
from maskid.live.tracker import SURE, Tracker
from maskid.media.video import Frame, read_frames
from maskid.models.detectors import SCORE, Detector
from maskid.parallel import WORKERS, map_ordered, mark_worker

_HELD_BYTES, _HELD_FRAMES = 100_000_000, 48  # how far decoding may run ahead
_DOUBTS, _DOUBT_SECONDS = 2, 0.09  # how many doubtful places are watched between scans, and how often
_NEWCOMERS = 8


def identify_video(
    gallery: Gallery, source: str | Path | bytes
) -> Iterator[tuple[Frame, list[Identification]]]:
    """Every frame in order with its faces, largest first. Raises `InputError` if the file cannot be read."""
    for frame, seen in follow_video(gallery, source):
        yield frame, [one.identification for one in seen]


def follow_video(
    gallery: Gallery, source: str | Path | bytes, on_ended: Callable[[list[Summary]], None] = lambda _: None
) -> Iterator[tuple[Frame, list[Seen]]]:
    """Like `identify_video`, but telling which faces are one person's stay, and of stays as they end."""
    identifier = gallery.current()
    detector, tracker, namer = identifier.pack.detector, Tracker(), Namer(identifier)
    watched_at = -np.inf
    for frame, proposals, nearby in _with_neighbours(_scanned(detector, source)):
        if proposals is None:
            # What the scans on either side found and no track explains is looked for in this frame too.
            places = suppress(np.concatenate([tracker.unexplained(rows) for rows in nearby]))
            sure = places[:, SCORE] >= SURE
            chosen = list(places[sure][:_NEWCOMERS])
            if abs(frame.seconds - watched_at) >= _DOUBT_SECONDS:
                watched_at, chosen = frame.seconds, [*chosen, *places[~sure][:_DOUBTS]]
            proposals = propose(detector, frame.rgb, [around(place, frame.rgb.shape) for place in chosen])
        tracks = tracker.update(detector, frame.rgb, frame.seconds, proposals)
        due = namer.due(tracks)
        for track, look in zip(due, map_ordered(partial(look_at, identifier), due), strict=True):
            namer.add(track, look)
        faces = [(track.face(frame.rgb.shape), stay) for track in tracks if (stay := namer.stay_on(track))]
        yield (
            frame,
            namer.name(sorted((one for one in faces if one[0].area > 0), key=lambda one: -one[0].area)),
        )
        namer.keep(tracker.alive)
        on_ended(namer.take_ended())
    namer.keep(())
    on_ended(namer.take_ended())


def _with_neighbours(
    scanned: Iterator[tuple[Frame, Floats | None]],
) -> Iterator[tuple[Frame, Floats | None, list[Floats]]]:
    """Give each frame between two scans the proposals of both. It is held back until the second is done."""
    held: list[Frame] = []
    last = np.empty((0, 15), np.float32)
    try:
        for frame, proposals in scanned:
            if proposals is not None:
                yield from ((between, None, [last, proposals]) for between in held)
                yield frame, proposals, []
                held, last = [], proposals
                continue
            held.append(frame)
            if len(held) > _room(frame):
                yield held.pop(0), None, [last]
    except InputError:
        yield from ((between, None, [last]) for between in held)  # what was read before a damaged part
        raise
    yield from ((between, None, [last]) for between in held)


def _room(frame: Frame) -> int:
    return max(2, min(_HELD_FRAMES, _HELD_BYTES // frame.rgb.nbytes))


def _scanned(detector: Detector, source: str | Path | bytes) -> Iterator[tuple[Frame, Floats | None]]:
    """Each frame with the proposals (n, 15) of its scan, if it has one, all worked out ahead."""
    ready: queue.SimpleQueue[tuple[Frame, Future[Floats] | None] | Exception | None] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(0), threading.Event()

    def decode() -> None:
        planner = Planner()
        try:
            for frame in read_frames(source):
                if frame.index == 0:
                    room.release(_room(frame))
                regions = planner.plan(frame.rgb, frame.seconds)
                scan = None if regions is None else scans.submit(propose, detector, frame.rgb, regions)
                ready.put((frame, scan))
                room.acquire()
                if stopped.is_set():
                    return
            ready.put(None)
        except Exception as error:
            ready.put(error)

    scans = ThreadPoolExecutor(min(WORKERS, 4), initializer=mark_worker)
    decoder = threading.Thread(target=decode, daemon=True)  # a caller may exit without reading to the end
    decoder.start()
    try:
        while item := ready.get():
            if isinstance(item, Exception):
                raise item
            frame, scan = item
            room.release()
            yield frame, scan.result() if scan else None
    finally:
        stopped.set()
        room.release()
        decoder.join()
        scans.shutdown(cancel_futures=True)
