"""Identification of every frame of a video file.

One thread decodes and plans scans, others scan, and the caller's follows and names the faces. What each
computes does not depend on timing, so the result is the same on every run.
"""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from maskid.arrays import Floats
from maskid.errors import InputError
from maskid.gallery import Gallery
from maskid.gallery.identifier import Identification
from maskid.live.naming import Namer, Seen, Stay, Summary, look_at
from maskid.live.scanning import SCAN_SECONDS, Planner, propose
from maskid.live.tracker import Track, Tracker, covers, follow
from maskid.media.video import Frame, read_frames
from maskid.models.detectors import Detector
from maskid.parallel import WORKERS, map_ordered, mark_worker

_HELD_BYTES, _HELD_FRAMES = 100_000_000, 48  # ahead of the tracker, and as much behind it


@dataclass(frozen=True)
class _Held:
    """A frame that a later scan may still add faces to."""

    frame: Frame
    tracks: list[Track]
    seen: list[Seen]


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
    held: deque[_Held] = deque()
    try:
        for frame, proposals in _scanned(detector, source):
            tracks = tracker.update(detector, frame.rgb, frame.seconds, proposals)
            due = namer.due(tracks)
            for track, look in zip(due, map_ordered(lambda one: look_at(identifier, one), due), strict=True):
                namer.add(track, look)
            stays = [(track, stay) for track in tracks if (stay := namer.stay_on(track))]
            known = {track.number for track in held[-1].tracks} if held else set()
            for track, stay in stays:
                if track.number not in known:
                    _trace_back(namer, track, stay, held)
            seen = namer.name([(track.face(frame.rgb.shape), stay) for track, stay in stays])
            held.append(_Held(frame, list(tracks), seen))
            namer.keep(tracker.alive)
            on_ended(namer.take_ended())
            while len(held) > _room(frame) or frame.seconds - held[0].frame.seconds > SCAN_SECONDS:
                yield _released(held.popleft())
    except InputError:
        yield from map(_released, held)  # what was read before a damaged part
        raise
    namer.keep(())
    on_ended(namer.take_ended())
    yield from map(_released, held)


def _released(held: _Held) -> tuple[Frame, list[Seen]]:
    return held.frame, sorted(held.seen, key=lambda one: -one.identification.face.area)


def _room(frame: Frame) -> int:
    return max(2, min(_HELD_FRAMES, _HELD_BYTES // frame.rgb.nbytes))


def _trace_back(namer: Namer, track: Track, stay: Stay, held: deque[_Held]) -> None:
    """Add a newcomer to the frames between their arrival and the scan that found them."""
    breaks = track.breaks
    for earlier in reversed(held):
        frame = earlier.frame
        traced = follow(namer.identifier.pack.detector, track, frame.rgb, frame.seconds)
        if traced is None or covers(earlier.tracks, traced.box):
            return
        track = traced
        (seen,) = namer.name([(track.face(frame.rgb.shape), stay)])
        found = seen.identification
        if track.breaks != breaks or any(one.identification.name == found.name for one in earlier.seen):
            found = replace(found, name=None, match=replace(found.match, named=False))
        earlier.tracks.append(track)
        earlier.seen.append(replace(seen, identification=found))


def _scanned(detector: Detector, source: str | Path | bytes) -> Iterator[tuple[Frame, Floats]]:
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
                ready.put((frame, scans.submit(propose, detector, frame.rgb, regions) if regions else None))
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
            yield frame, scan.result() if scan else propose(detector, frame.rgb, [])
    finally:
        stopped.set()
        room.release()
        decoder.join()
        scans.shutdown(cancel_futures=True)
