"""A sample gallery, so that a newcomer sees a recognition at once."""

import cv2
import numpy as np

from maskid.arrays import Image
from maskid.faces import align
from maskid.faces.find import find_faces
from maskid.faces.landmarks import typical_landmarks
from maskid.gallery.gallery import Gallery
from maskid.masks.synthesis import wear
from maskid.masks.templates import builtin_template
from maskid.media import samples
from maskid.media.images import read_rgb

ASTRONAUT = "Eileen Collins"


def enroll_sample(gallery: Gallery) -> None:
    gallery.enroll(ASTRONAUT, samples.astronaut())


def sample_probe(gallery: Gallery) -> Image:
    """The astronaut's photo, mirrored and masked. A typical face's landmarks spare it a download."""
    rgb = np.ascontiguousarray(read_rgb(samples.astronaut())[:, ::-1])
    for face in find_faces(gallery.pack.detector, rgb)[:1]:
        to_photo = cv2.invertAffineTransform(face.to_portrait)
        landmarks = align.transform(typical_landmarks() + align.MARGIN, to_photo)
        rgb = wear(rgb, landmarks, builtin_template("Surgical, blue"))
    return rgb
