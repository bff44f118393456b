"""What each method keeps of a face, and how it is computed."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from maskid.arrays import Floats, Image, unit
from maskid.errors import ModelError
from maskid.faces.align import crop_of
from maskid.models import catalogue, download
from maskid.models.pack import Pack
from maskid.models.recognisers import Recogniser
from maskid.parallel import map_ordered
from maskid.progress import Progress, silent

if TYPE_CHECKING:
    from maskid.matching.eyebrows import EyebrowFinder

Views = Literal["plain", "covered", "upper"]
_HEADER = struct.Struct("<?BHBB")  # masked, vectors, their length, and an eyebrow patch's height and width
_MASK_ROW = 68


def covered(crop: Image) -> Image:
    """A crop that is grey from just below the eyes down, where a mask might be."""
    hidden = crop.copy()
    hidden[_MASK_ROW:] = 128
    return hidden


@dataclass(frozen=True, eq=False)
class Descriptor:
    """
    Attributes
    ----------
    vectors : (1 or 2, d) unit rows. The first is compared when both faces are bare, the last otherwise.
    brows : (2, h, w) grey eyebrow patches, for the methods that vote on texture
    """

    masked: bool
    vectors: Floats
    brows: Image | None = None

    def cosine(self, other: "Descriptor") -> float:
        slot = -1 if self.masked or other.masked else 0
        return float(self.vectors[slot] @ other.vectors[slot])

    def to_bytes(self) -> bytes:
        brows = np.empty((2, 0, 0), np.uint8) if self.brows is None else self.brows
        header = _HEADER.pack(self.masked, *self.vectors.shape, *brows.shape[1:])
        return header + self.vectors.astype("<f2").tobytes() + brows.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Descriptor":
        masked, count, length, height, width = _HEADER.unpack_from(data)
        vectors = np.frombuffer(data, "<f2", count * length, _HEADER.size).reshape(count, length)
        brows = np.frombuffer(data, np.uint8, offset=_HEADER.size + vectors.nbytes)
        return cls(masked, vectors.astype(np.float32), brows.reshape(2, height, width) if height else None)


class Describer:
    """Turns portraits into descriptors. Picklable, and safe to call from several threads.

    ``views`` chooses the vector used across a mask: none beside the ``plain`` embedding; its sum with that
    of the `covered` crop; or an upper-lower network's ``upper`` vector. With ``use_dlib``, dlib's
    recogniser stands in for the pack's.
    """

    def __init__(
        self,
        pack: Pack,
        views: Views,
        use_dlib: bool = False,
        brows: bool = False,
        progress: Progress = silent,
    ) -> None:
        self.pack, self.views, self._recipe = pack, views, (pack, views, use_dlib, brows)
        self.recogniser: Recogniser = pack.recogniser
        self._eyebrows: EyebrowFinder | None = None
        if use_dlib:
            from maskid.models.dlib_models import load_recogniser

            self.recogniser = load_recogniser(download.obtain(catalogue.DLIB_RECOGNISER, progress))
        if brows:
            from maskid.matching.eyebrows import load_eyebrow_finder

            self._eyebrows = load_eyebrow_finder(progress)
        if views == "upper" and not self.recogniser.has_upper:
            raise ModelError(
                f"The uln method needs an upper-lower network, and the pack {pack.name} is not one. "
                "Make one with `maskid train DATASET --out FOLDER`, then choose that folder as the pack."
            )

    def __reduce__(self) -> tuple[Callable[..., "Describer"], tuple[object, ...]]:
        return Describer, self._recipe

    @property
    def vector_space(self) -> str:
        """The recogniser's hash and the views: what a calibration belongs to."""
        return f"{self.recogniser.sha256[:16]}/{self.views}"

    @property
    def space(self) -> str:
        """Descriptors may be compared only if this is equal."""
        return self.vector_space + (f"/{self._eyebrows.version}" if self._eyebrows else "")

    def describe(self, portrait: Image, masked: bool, only_against_bare: bool = False) -> Descriptor:
        """``only_against_bare`` promises a gallery with no masks, which halves the work on a bare face."""
        crop = crop_of(portrait)
        if self.views == "covered" and (masked or not only_against_bare):
            plain, hidden = map_ordered(lambda view: self.recogniser.embed([view])[0], (crop, covered(crop)))
            vectors = np.stack([plain, unit(plain + hidden)])
        else:
            vectors = unit(self.recogniser.run([crop])[0, : 2 if self.views == "upper" else 1])
        stored = vectors.astype(np.float16).astype(np.float32)  # the same whether fresh or read back
        return Descriptor(masked, stored, self._eyebrows.patches(portrait) if self._eyebrows else None)
