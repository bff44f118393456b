"""One camera, identified as it plays.

The video's thread only draws. Three others work on whatever is newest when they come free, so nothing queues:
one follows faces, one embeds them, and one talks to the store, which may block.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from maskid.arrays import Image
from maskid.errors import MaskidError
from maskid.gallery import Gallery
from maskid.live.naming import Namer, Seen, Summary, comparable, look_at
from maskid.live.overlay import Label, draw_labels, tag_of
from maskid.live.scanning import Planner, propose
from maskid.live.tracker import BREAK, Track, Tracker
from maskid.parallel import mark_worker
from maskid.review.recording import record

_IDLE_SECONDS = 2.0  # with no frames for this long, the camera is off
_SYNC_SECONDS, _RETRY_SECONDS, _ERROR_SECONDS, _RATE_SECONDS = 0.25, 0.5, 5.0, 2.0
_RECENT, _UNRECORDED, _TIMED = 8, 200, 128


@dataclass(frozen=True)
class Status:
    """``recent`` stays come newest first. ``error`` says what failed in the last few seconds."""

    in_view: tuple[Seen, ...]
    recent: tuple[Summary, ...]
    frames_per_second: float
    error: str | None


@dataclass(frozen=True)
class _Shown:
    track: Track
    label: Label
    seen: Seen | None


class Stream:
    """Give each frame to `annotate`. The threads start with the first frame and end when frames stop."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.mirror, self.last_frame_at = gallery, False, float("-inf")
        self._namer, self._tracker, self._planner = Namer(gallery.current()), Tracker(), Planner()
        self._naming = threading.Lock()  # guards the namer and the tracks; the video's thread never takes it
        self._tracks: list[Track] = []
        # Other threads read these four without a lock, so they are replaced and never changed.
        self._shown: tuple[_Shown, ...] = ()
        self._frame: tuple[Image, float] | None = None
        self._frame_times: tuple[float, ...] = ()
        self._recent: tuple[Summary, ...] = ()
        self._unrecorded: deque[Summary] = deque(maxlen=_UNRECORDED)
        self._failure, self._rest_until = ("", float("-inf")), 0.0
        self._new_frame, self._new_tracks = threading.Event(), threading.Event()
        self._runner: threading.Thread | None = None

    def annotate(self, rgb: Image) -> Image:
        """The frame with boxes and names. It takes a millisecond or two, never waits, and never raises."""
        self.last_frame_at = now = time.monotonic()
        self._frame_times = (*self._frame_times[-_TIMED:], now)
        self._frame = rgb, now
        self._new_frame.set()
        try:
            if not self.running:
                self._runner = threading.Thread(target=self._run, name="maskid-store", daemon=True)
                self._runner.start()
            return draw_labels(rgb, self.labels(rgb, now), self.mirror)
        except Exception as error:
            self._fail(error)
            return rgb

    def labels(self, rgb: Image, now: float) -> list[Label]:
        """The latest results, moved to their places in this frame. A face that has changed is nameless."""
        labels = []
        for shown in self._shown:
            moved = shown.track.moved(rgb, now)
            box = moved.face(rgb.shape).xyxy
            if moved.likeness >= BREAK:
                labels.append(replace(shown.label, box=box))
            elif now - shown.track.seen_at < _RETRY_SECONDS:
                labels.append(Label(box, None, pending=True))
        return labels

    @property
    def running(self) -> bool:
        return self._runner is not None and self._runner.is_alive()

    def refresh(self) -> None:
        """Take up changes to the gallery. It may block. A running stream does this by itself."""
        identifier = self.gallery.current()
        with self._naming:
            self._namer.use(identifier)

    def status(self) -> Status:
        now, names = time.monotonic(), self._namer.identifier.names
        times = [at for at in self._frame_times if now - at < _RATE_SECONDS]
        recent = []
        for stay in self._recent:  # people may have been renamed or forgotten since
            person = stay.identification.match.person
            if person is None or person in names:
                name = None if person is None else names[person]
                recent.append(replace(stay, identification=replace(stay.identification, name=name)))
        message, failed_at = self._failure
        return Status(
            tuple(shown.seen for shown in self._shown if shown.seen),
            tuple(recent),
            (len(times) - 1) / max(now - times[0], 1e-3) if len(times) > 1 else 0.0,
            message if now - failed_at < _ERROR_SECONDS else None,
        )

    def _run(self) -> None:
        stopped = threading.Event()
        workers = [
            threading.Thread(target=self._repeat, args=(step, wake, stopped), name=name, daemon=True)
            for name, step, wake in (
                ("maskid-follow", self._follow, self._new_frame),
                ("maskid-embed", self._embed, self._new_tracks),
            )
        ]
        mark_worker()
        for worker in workers:
            worker.start()
        while time.monotonic() - self.last_frame_at < _IDLE_SECONDS:
            self._attempt(self._sync)
            time.sleep(_SYNC_SECONDS)
        stopped.set()
        for worker in workers:
            worker.join()
        self._tracks, self._shown, self._frame = [], (), None
        self._tracker, self._planner = Tracker(), Planner()
        with self._naming:
            self._namer.keep(())
        self._attempt(self._sync)

    def _repeat(self, step: Callable[[], None], wake: threading.Event, stopped: threading.Event) -> None:
        mark_worker()
        while not stopped.is_set():
            if wake.wait(_SYNC_SECONDS):
                wake.clear()
                self._attempt(step)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self._fail(error)
            time.sleep(_RETRY_SECONDS)

    def _fail(self, error: Exception) -> None:
        message = str(error)
        if not isinstance(error, MaskidError):
            message = f"Recognition failed ({type(error).__name__}). The details are in the server's log."
        if message != self._failure[0]:
            logging.getLogger(__name__).error("A live stream failed", exc_info=error)
        self._failure = message, time.monotonic()

    def _follow(self) -> None:
        if (frame := self._frame) is None:
            return
        (rgb, seconds), detector = frame, self._namer.identifier.pack.detector
        proposals = propose(detector, rgb, self._planner.plan(rgb, seconds))
        tracks = self._tracker.update(detector, rgb, seconds, proposals)
        with self._naming:
            self._tracks = tracks
            self._namer.keep(self._tracker.alive)
            self._publish(rgb.shape)
        self._new_tracks.set()

    def _embed(self) -> None:
        with self._naming:
            identifier, due = self._namer.identifier, self._namer.due(self._tracks)
            pressing = bool(due) and self._namer.stay_on(due[0]) is None
        began = time.monotonic()
        if pressing or (due and began >= self._rest_until):
            look = look_at(identifier, due[0])
            self._rest_until = 2 * time.monotonic() - began  # checking known faces gets half a core at most
            with self._naming:
                if comparable(identifier, self._namer.identifier):
                    self._namer.add(due[0], look)
            self._new_tracks.set()

    def _publish(self, shape: tuple[int, ...]) -> None:
        faces = {track: track.face(shape) for track in self._tracks}
        stays = {track: stay for track in faces if (stay := self._namer.stay_on(track))}
        named = dict(
            zip(stays, self._namer.name([(faces[t], stay) for t, stay in stays.items()]), strict=True)
        )
        shown = []
        for track, face in faces.items():
            seen = named.get(track)
            label = Label(face.xyxy, seen.identification.name if seen else None, face.masked, seen is None)
            tag_of(label, shape)  # so that the video's thread never has to search for a font
            shown.append(_Shown(track, label, seen))
        self._shown = tuple(shown)

    def _sync(self) -> None:
        """Take up changes to the gallery, and record the stays that have ended."""
        self.refresh()
        with self._naming:
            ended = self._namer.take_ended()
        self._recent = (*reversed(ended), *self._recent)[:_RECENT]
        self._unrecorded.extend(ended)
        while self._unrecorded:
            stay = self._unrecorded[0]
            record(self.gallery, [stay.identification], "live", stay.began)
            self._unrecorded.popleft()
