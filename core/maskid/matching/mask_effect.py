"""How much a synthetic mask changes a face for the recogniser."""

import numpy as np

from maskid.faces.find import find_faces, overlaps
from maskid.masks.photos import MaskedPhoto
from maskid.matching.methods import METHODS
from maskid.models.pack import Pack


def similarities(pack: Pack, masked: MaskedPhoto) -> tuple[float, float] | None:
    """Cosines of the subject, bare and masked, under the plain and the default method.

    The masked face is detected afresh, as a camera would have to; None if it is no longer found.
    """
    bare, found = masked.fittings[0].face, find_faces(pack.detector, masked.rgb)
    shares = overlaps(bare.box[None], np.array([face.box for face in found]).reshape(-1, 4))[0]
    if shares.max(initial=0) < 0.5:
        return None

    def cosine(method: str) -> float:
        describe = METHODS[method].describer(pack).describe
        return describe(bare.portrait, False).cosine(describe(found[shares.argmax()].portrait, True))

    return cosine("arcface"), cosine("default")
