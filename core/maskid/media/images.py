"""Photos to and from upright RGB pixels."""

import io
import warnings
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from maskid import config
from maskid.arrays import Image
from maskid.errors import InputError

Picture = str | Path | bytes | Image
"""A photo's path, its file's bytes, or its pixels."""

MAX_PIXELS, MAX_DEMO_PIXELS = 210_000_000, 50_000_000

PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)  # refused below instead


@cache
def _formats() -> tuple[str, ...]:
    """Those that are read. HEIF's decoder is loaded here, since video and the store have no use for it."""
    import pi_heif

    pi_heif.register_heif_opener()
    return "JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000"


def read_rgb(source: str | Path | bytes) -> Image:
    """Decode a photo by its content, whatever its extension, and turn it as its EXIF tag says.

    Raises `InputError`, whose message leaves the file's name to the caller.
    """
    limit = MAX_DEMO_PIXELS if config.is_demo() else MAX_PIXELS
    too_large = f"The photo has more than {limit // 10**6} megapixels. Save a smaller copy."
    try:
        with PIL.Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source, formats=_formats()
        ) as photo:
            if photo.width * photo.height > limit:
                raise InputError(too_large)
            if photo.format in ("JPEG", "MPO") and photo.mode == "RGB" and photo.width * photo.height > 10**6:
                data = source if isinstance(source, bytes) else Path(source).read_bytes()
                if (rgb := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)) is not None:
                    return rgb  # twice as fast as Pillow on a camera's photo
            PIL.ImageOps.exif_transpose(photo, in_place=True)
            return _to_rgb(photo)
    except PIL.Image.DecompressionBombError:
        raise InputError(too_large) from None
    except PIL.UnidentifiedImageError:
        raise InputError("The file is empty, damaged or not a photo.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise InputError(f"The photo cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def as_rgb(picture: Picture) -> Image:
    """Read a file, or check pixels that a program passed."""
    if not isinstance(picture, np.ndarray):
        return read_rgb(picture)
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
        raise InputError(
            f"Pixels must be uint8 RGB, (height, width, 3); these are {picture.dtype} {picture.shape}."
        )
    return np.ascontiguousarray(picture)


def _to_rgb(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith(("I", "F")):  # deep grey, which Pillow's own conversion clips
        grey = cv2.normalize(np.asarray(photo, np.float32), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    if photo.has_transparency_data:
        photo = PIL.Image.alpha_composite(PIL.Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB"))


def encode_jpeg(rgb: Image, quality: int = 95) -> bytes:
    """A JPEG file with no metadata."""
    file = io.BytesIO()
    PIL.Image.fromarray(rgb).save(file, "JPEG", quality=quality)
    return file.getvalue()


def encode_png(rgb: Image) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(rgb).save(file, "PNG", compress_level=1)
    return file.getvalue()


def resize(rgb: Image, scale: float) -> Image:
    """Scale a picture without aliasing. Halving first is several times faster than one large step."""
    size = max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale))
    while min(rgb.shape[1] / size[0], rgb.shape[0] / size[1]) >= 2:
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return rgb if size == rgb.shape[1::-1] else cv2.resize(rgb, size, interpolation=cv2.INTER_LINEAR)


def fit_within(rgb: Image, side: int) -> Image:
    """Shrink a picture until its longer side is at most ``side``."""
    return resize(rgb, min(1.0, side / max(rgb.shape[:2])))
