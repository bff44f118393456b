"""What a mask template is, and the table of those that the project draws."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import cv2
import numpy as np

from maskid.masks import drawing, fabrics
from maskid.masks.fabrics import Colour
from maskid.masks.outline import Cut, silhouette

BLACK_FILL = "Black fill"


@dataclass(frozen=True, eq=False)
class Template:
    """A picture of a mask, (height, width, 3) RGB uint8, with its (14, 2) outline in those pixels.

    `loops` is the colour of the ear loops; None takes the mask's own. A `flat` template is pasted as it is,
    with no loops, shadow or lighting.
    """

    name: str
    pixels: np.ndarray = field(repr=False)
    outline: np.ndarray = field(repr=False)
    cut: Cut = field(default_factory=Cut)
    loops: Colour | None = None
    flat: bool = False

    @cached_property
    def pyramid(self) -> tuple[np.ndarray, ...]:
        """The picture at full, half, quarter and eighth size, so that small faces get no aliasing."""
        levels = [self.pixels]
        for _ in range(3):
            levels.append(cv2.pyrDown(levels[-1]))
        return tuple(levels)

    @cached_property
    def colour(self) -> np.ndarray:
        """The median RGB inside the outline."""
        return np.median(
            self.pixels[::4, ::4][silhouette(self.outline, self.pixels.shape)[::4, ::4] > 0], axis=0
        )


_WHITE, _BLACK, _NAVY = (240, 241, 243), (24, 24, 28), (32, 42, 80)
_ELASTIC = (226, 226, 224)
_Recipe = tuple[drawing.Shape, fabrics.Fabric, Sequence[Colour], Colour | None]
_RECIPES: dict[str, _Recipe] = {
    "Surgical, blue": (drawing.PLEATED, fabrics.plain, [(150, 200, 232)], _ELASTIC),
    "Surgical, pale blue": (drawing.PLEATED, fabrics.plain, [(190, 216, 236)], _ELASTIC),
    "Surgical, green": (drawing.PLEATED, fabrics.plain, [(142, 208, 194)], _ELASTIC),
    "Surgical, white": (drawing.PLEATED, fabrics.plain, [_WHITE], _ELASTIC),
    "Surgical, pink": (drawing.PLEATED, fabrics.plain, [(238, 190, 202)], _ELASTIC),
    "Surgical, black": (drawing.PLEATED, fabrics.plain, [(36, 36, 40)], None),
    "Cloth, black": (drawing.SEWN, fabrics.plain, [_BLACK], None),
    "Cloth, navy": (drawing.SEWN, fabrics.plain, [_NAVY], None),
    "Cloth, white": (drawing.SEWN, fabrics.plain, [(232, 229, 222)], None),
    "Cloth, grey jersey": (drawing.SEWN, fabrics.heather, [(142, 143, 148)], _BLACK),
    "Cloth, wine": (drawing.SEWN, fabrics.heather, [(128, 38, 52)], None),
    "Cloth, dots": (drawing.SEWN, fabrics.dots, [_NAVY, (224, 224, 228)], None),
    "Cloth, stripes": (drawing.PLEATED, fabrics.stripes, [(222, 222, 216), (74, 98, 140)], _ELASTIC),
    "Cloth, gingham": (drawing.PLEATED, fabrics.check, [(232, 228, 224), (176, 46, 54)], _ELASTIC),
    "Cloth, tartan": (
        drawing.SEWN,
        fabrics.check,
        [(28, 74, 58), _NAVY, (170, 46, 46), (206, 186, 96)],
        _BLACK,
    ),
    "Cloth, flowers": (
        drawing.SEWN,
        fabrics.flowers,
        [(40, 48, 72), (84, 126, 100), (226, 150, 160), _WHITE],
        None,
    ),
    "Cloth, meadow": (
        drawing.PLEATED,
        fabrics.flowers,
        [(228, 224, 210), (120, 150, 110), (196, 84, 84), (100, 130, 186)],
        _ELASTIC,
    ),
    "Cloth, camouflage": (
        drawing.SEWN,
        fabrics.camouflage,
        [(104, 110, 78), (146, 134, 100), (78, 62, 46), (42, 48, 38)],
        _BLACK,
    ),
    "Cloth, leopard": (
        drawing.SEWN,
        fabrics.leopard,
        [(198, 166, 122), (150, 102, 58), (40, 30, 26)],
        _BLACK,
    ),
    "KN95, white": (drawing.FOLDED, fabrics.plain, [_WHITE], _ELASTIC),
    "KN95, grey": (drawing.FOLDED, fabrics.heather, [(166, 170, 176)], _ELASTIC),
    "KN95, black": (drawing.FOLDED, fabrics.plain, [(32, 32, 36)], None),
    "N95, white": (drawing.CUPPED, fabrics.plain, [(238, 237, 232)], (220, 196, 96)),
    "N95, teal": (drawing.CUPPED, fabrics.plain, [(104, 186, 184)], _ELASTIC),
    "N95, valve": (drawing.VALVED, fabrics.plain, [(234, 234, 232)], _ELASTIC),
    "N95, three panels": (drawing.THREE_PANEL, fabrics.plain, [_WHITE], (84, 116, 180)),
}
BUILTIN_NAMES = tuple(_RECIPES)


@cache
def builtin_template(name: str) -> Template:
    """One of BUILTIN_NAMES, or BLACK_FILL. It is drawn when first asked for, the same every time."""
    if name == BLACK_FILL:
        pixels = np.zeros((fabrics.SIZE, fabrics.SIZE, 3), np.uint8)
        return Template(name, pixels, drawing.flat_outline(Cut()), flat=True)
    shape, fabric, colours, loops = _RECIPES[name]
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    pixels = drawing.draw(shape, fabric(colours, rng), rng)
    return Template(name, pixels, drawing.flat_outline(shape.cut), shape.cut, loops)


def builtin_templates() -> Sequence[Template]:
    """Every drawn template. The paper's "zero templates" is `builtin_template(BLACK_FILL)`."""
    return tuple(map(builtin_template, BUILTIN_NAMES))
