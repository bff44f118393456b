"""Text as pixels, in any script.

The dashboard's own typeface covers Latin, Vietnamese, Greek and Cyrillic on every machine. Other scripts
use a font of the system's, and are spelled in Latin letters where it has none, never drawn as empty boxes.
"""

import importlib.util
import os
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
import platformdirs
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont, features

from maskid.arrays import Image

_SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    Path(os.environ.get("WINDIR", "C:/Windows")) / "Fonts",
)
_NO_FONT_HAS = "\U0010ffff"
_SHAPED = range(0x590, 0x1100)  # Hebrew to Myanmar: letters that join, reorder or run right to left


@cache
def _own_font() -> Path | None:
    spec = importlib.util.find_spec("streamlit")
    return next(Path(str(spec and spec.origin)).parent.glob("static/**/SourceSans*Upright*"), None)


@cache
def system_fonts() -> tuple[Path, ...]:
    """Every installed font, plain sans-serif ones first."""

    def fanciness(path: Path) -> tuple[bool, bool, str]:
        name = path.stem.lower()
        styled = any(style in name for style in ("italic", "oblique", "bold", "light", "thin", "mono"))
        return styled, "sans" not in name, name

    files = (
        file
        for folder in (*_SYSTEM_FOLDERS, platformdirs.user_fonts_dir())
        for file in Path(folder).rglob("*")
    )
    return tuple(
        sorted((file for file in files if file.suffix.lower() in (".ttf", ".otf", ".ttc")), key=fanciness)
    )


def _covers(path: Path, word: str) -> bool:
    try:
        font = ImageFont.truetype(path, 16, layout_engine=ImageFont.Layout.BASIC)
        missing = bytes(font.getmask(_NO_FONT_HAS))
        drawn = {letter for letter in word if unicodedata.category(letter) != "Cf"}
        return all(bytes(font.getmask(letter)) != missing for letter in drawn)
    except OSError:  # a damaged font, or one of fixed sizes
        return False


@lru_cache(maxsize=1024)
def spelling(word: str) -> tuple[str, Path | None]:
    """A word as it can be drawn here, and the font to draw it with. None is Pillow's ASCII font."""
    own = _own_font()
    if own and _covers(own, word):
        return word, own
    can_shape = features.check("raqm") or not any(ord(letter) in _SHAPED for letter in word)
    if can_shape and (font := next((path for path in system_fonts() if _covers(path, word)), None)):
        return word, font
    from anyascii import anyascii

    return anyascii(word) or "?", own


@lru_cache(maxsize=32)
def _font(path: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if path is None:
        return ImageFont.load_default(size)
    font = ImageFont.truetype(path, size)
    if path == _own_font():
        font.set_variation_by_axes([600])  # semibold survives video compression
    return font


def ink(text: str, size: int) -> Image:
    """One line of text with a margin, as coverage in 0..255 of shape (1.5 × size, width)."""
    words = [spelling(word) for word in unicodedata.normalize("NFC", text).split()]
    runs = [
        (" ".join(word for word, _ in run), _font(path, size)) for path, run in groupby(words, lambda w: w[1])
    ]
    gap = size // 4
    widths = [round(font.getlength(run)) + gap for run, font in runs]
    canvas = Pillow.new("L", (sum(widths) + gap, round(1.5 * size)))
    for place, (run, font) in enumerate(runs):
        ImageDraw.Draw(canvas).text((gap + sum(widths[:place]), round(1.12 * size)), run, 255, font, "ls")
    return np.asarray(canvas)
