"""Who appears when in a video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from maskid.gallery import Gallery
from maskid.live.files import follow_video
from maskid.live.naming import Summary
from maskid.media.images import encode_jpeg
from maskid.progress import Progress, silent
from maskid.review.recording import record
from maskid.spreadsheets import to_csv

_GAP_SECONDS = 1.0  # a person who is back sooner has not left
_RECORD_BATCH = 50


@dataclass(frozen=True)
class Appearance:
    """Seconds from the first frame; whether mostly ``masked``; and the face as a small JPEG."""

    name: str | None
    start: float
    end: float
    masked: bool
    jpeg: bytes


@dataclass(frozen=True)
class Timeline:
    """``appearances`` are in order of their start."""

    seconds: float
    appearances: tuple[Appearance, ...]

    def to_csv(self) -> bytes:
        rows = ((one.name, f"{one.start:.2f}", f"{one.end:.2f}", one.masked) for one in self.appearances)
        return to_csv(("name", "start_seconds", "end_seconds", "masked"), rows)


@dataclass
class _Span:
    start: float
    end: float = 0.0
    masked_lead: int = 0  # masked frames less bare ones


def make_timeline(
    gallery: Gallery, source: str | Path | bytes, progress: Progress = silent, keep: bool = False
) -> Timeline:
    """Identify a whole video. With ``keep``, each stay is recorded for review, unless recording is off."""
    spans: dict[int, _Span] = {}
    faces: dict[int, tuple[str | None, bytes]] = {}
    unrecorded: list[Summary] = []

    def on_ended(stays: list[Summary], batch: int = _RECORD_BATCH) -> None:
        for stay in stays:
            faces[stay.stay] = stay.identification.name, encode_jpeg(stay.identification.face.crop, 80)
        unrecorded.extend(stays * keep)
        if len(unrecorded) >= batch:
            record(gallery, [stay.identification for stay in unrecorded], "video")
            unrecorded.clear()

    origin = seconds = end = 0.0
    for frame, seen in follow_video(gallery, source, on_ended):
        origin = origin if frame.index else frame.seconds
        before, seconds = seconds, frame.seconds - origin
        end = 2 * seconds - before
        for one in seen:
            span = spans.setdefault(one.stay, _Span(seconds))
            span.end = end
            span.masked_lead += 1 if one.identification.masked else -1
        progress("Watching the video", frame.index + 1, frame.total or frame.index + 1)
    on_ended([], batch=1)
    stays = [
        Appearance(faces[stay][0], span.start, span.end, span.masked_lead > 0, faces[stay][1])
        for stay, span in spans.items()
    ]
    return Timeline(end, _joined(sorted(stays, key=lambda one: one.start)))


def _joined(stays: Sequence[Appearance]) -> tuple[Appearance, ...]:
    """Make one appearance of a named person's stays that follow closely on each other."""
    joined: list[Appearance] = []
    latest: dict[tuple[str, bool], int] = {}
    for stay in stays:
        place = latest.get((stay.name, stay.masked)) if stay.name else None
        if place is not None and stay.start - joined[place].end < _GAP_SECONDS:
            joined[place] = replace(joined[place], end=max(stay.end, joined[place].end))
            continue
        if stay.name:
            latest[stay.name, stay.masked] = len(joined)
        joined.append(stay)
    return tuple(joined)
