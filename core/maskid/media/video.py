"""Frames from a video file or an animated GIF."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from maskid import config
from maskid.arrays import Image
from maskid.errors import InputError
from maskid.media.folders import VIDEO_SUFFIXES

MAX_MINUTES, MAX_DEMO_MINUTES = 360, 2
MAX_FRAME_PIXELS = 8192 * 4320
# Containers that hold their own frames. Playlists, which name other files and hosts, are left out.
_CONTAINERS = "mov,matroska,avi,gif,mpeg,mpegts,asf,flv,ogg,yuv4mpegpipe,h264,hevc"


@dataclass(frozen=True)
class Frame:
    """One upright frame. ``index`` counts from 0; ``total`` is the container's estimate, or 0."""

    index: int
    seconds: float
    rgb: Image
    total: int


def is_video(name: str | Path, data: bytes | None = None) -> bool:
    """Whether a file is a video by its extension. A GIF is one only if it is animated."""
    suffix = Path(name).suffix.lower()
    if suffix != ".gif":
        return suffix in VIDEO_SUFFIXES
    try:
        with PIL.Image.open(name if data is None else io.BytesIO(data), formats=["GIF"]) as gif:
            return bool(getattr(gif, "is_animated", False))
    except (OSError, ValueError, IndexError, PIL.Image.DecompressionBombError):
        return False


def read_frames(source: str | Path | bytes) -> Iterator[Frame]:
    """Yield every frame, turned as the rotation tag says. Raises `InputError` like `read_rgb`."""
    import av

    try:
        with (
            io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file,
            av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.video:
                raise InputError("The file holds no video.")
            stream = container.streams.video[0]
            seconds, rate = (container.duration or 0) / av.time_base, float(stream.average_rate or 25)
            _check_length(seconds)
            if stream.codec_context is None or stream.width * stream.height > MAX_FRAME_PIXELS:
                raise InputError("The video's format is unknown, or larger than 8K. Save it as H.264.")
            total, index = stream.frames or round(seconds * rate), -1
            converter = av.video.reformatter.VideoReformatter()
            for index, frame in enumerate(container.decode(stream)):
                _check_length(index / 240)  # a container may hide its length, but not its frames
                rgb = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                upright = np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
                yield Frame(index, index / rate if frame.time is None else frame.time, upright, total)
            if index < 0:
                raise InputError("The video has no frames.")
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"The video cannot be read: {error.strerror}.") from None


def _check_length(seconds: float) -> None:
    limit = MAX_DEMO_MINUTES if config.is_demo() else MAX_MINUTES
    if seconds > limit * 60:
        raise InputError(f"The video is longer than {limit} minutes. Cut it into parts.")
