"""Video clips made of still photos that move, so that who is where in every frame is known."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from maskid.arrays import Image

WIDTH, HEIGHT, RATE = 640, 480, 30
Route = Callable[[float], tuple[float, float]]
"""Where a photo's centre is, in pixels, at a time in seconds."""


@dataclass(frozen=True, eq=False)
class Actor:
    """A photo ``side`` pixels wide that sways along a route, from ``start`` to ``end``."""

    photo: Image
    route: Route
    side: int = 200
    start: float = 0.0
    end: float = np.inf


def wander(x: float = WIDTH / 2, y: float = HEIGHT / 2, reach: float = 150, phase: float = 0) -> Route:
    return lambda t: (x + reach * np.sin(0.9 * t + phase), y + 0.5 * reach * np.sin(1.3 * t + phase))


@cache
def _backdrop() -> Image:
    blotches = np.random.default_rng(0).integers(90, 170, (6, 8, 3), np.uint8)
    return cv2.resize(blotches, (WIDTH, HEIGHT))


@cache
def _grain() -> Image:
    return np.random.default_rng(1).integers(0, 7, (HEIGHT + 64, WIDTH, 3), np.uint8)


def render(actors: Sequence[Actor], seconds: float) -> Iterator[Image]:
    """Frames with a sensor's grain. Later actors pass in front of earlier ones."""
    for index in range(round(seconds * RATE)):
        t, frame = index / RATE, _backdrop().copy()
        for actor in actors:
            if actor.start <= t < actor.end:
                middle = np.array(actor.photo.shape[1::-1]) / 2
                zoom = actor.side / actor.photo.shape[1] * (1 + 0.06 * np.sin(0.7 * t))
                affine = cv2.getRotationMatrix2D(middle.tolist(), 5 * np.sin(1.1 * t), zoom)
                affine[:, 2] += actor.route(t) - middle
                cv2.warpAffine(actor.photo, affine, (WIDTH, HEIGHT), frame, borderMode=cv2.BORDER_TRANSPARENT)
        yield cv2.add(frame, _grain()[index * 23 % 64 :][:HEIGHT])


def save_webcam(frames: Iterable[Image], path: Path, rate: int = RATE) -> Path:
    """Write the ``.y4m`` that Chromium plays as a webcam. A lower ``rate`` leaves frames out."""
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{rate}:1 Ip A1:1 C420jpeg\n".encode())
        for rgb in islice(frames, 0, None, RATE // rate):
            file.write(b"FRAME\n" + cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).tobytes())
    return path


def save(frames: Iterable[Image], path: Path, rate: int = RATE, rotation: int = 0) -> Path:
    """Write H.264, with a phone's ``rotation`` tag in degrees."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        if rotation:
            stream.set_display_rotation(rotation)
        for index, rgb in enumerate(frames):
            if index == 0:
                stream.height, stream.width = rgb.shape[:2]
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24"))
            )
        container.mux(stream.encode())
    return path


def in_turn(photos: Sequence[Image], seconds_each: float) -> list[Actor]:
    """People who replace each other from one frame to the next, in the same place."""
    return [
        Actor(photo, wander(reach=60), start=turn * seconds_each, end=(turn + 1) * seconds_each)
        for turn, photo in enumerate(photos)
    ]


def side_by_side(photos: Sequence[Image]) -> list[Actor]:
    """Up to five people, each moving about a place of their own."""
    places = [(110, 125), (320, 115), (530, 125), (210, 350), (430, 350)]
    return [
        Actor(photo, wander(x, y, 20, phase), 150)
        for phase, (photo, (x, y)) in enumerate(zip(photos, places, strict=False))
    ]


def crossing(behind: Image, in_front: Image, seconds: float) -> list[Actor]:
    """Two people who change sides, one passing in front of the other halfway."""
    return [
        Actor(behind, lambda t: (140 + 360 * t / seconds, 240)),
        Actor(in_front, lambda t: (500 - 360 * t / seconds, 240)),
    ]
