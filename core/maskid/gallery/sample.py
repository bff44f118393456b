"""A sample gallery, so that a newcomer sees a recognition at once."""

import numpy as np

from maskid.arrays import Image
from maskid.errors import MaskidError
from maskid.faces.find import find_faces
from maskid.faces.landmarks import load_landmarker
from maskid.gallery.gallery import Gallery
from maskid.masks.photos import Outfit, mask_photo
from maskid.masks.templates import builtin_template
from maskid.media import samples
from maskid.media.images import read_rgb
from maskid.progress import Progress, silent

ASTRONAUT = "Eileen Collins"
_FROM_GROUP = 3


def enroll_sample(gallery: Gallery) -> None:
    """Enrol the astronaut and three of the six faces in the group photo; the other three stay strangers."""
    gallery.enroll(ASTRONAUT, samples.astronaut())
    faces = find_faces(gallery.pack.detector, read_rgb(samples.group()))
    for place, face in enumerate(faces[:_FROM_GROUP], start=1):
        gallery.enroll_face(f"Sample {place}", face, samples.group().name)


def sample_probe(gallery: Gallery, progress: Progress = silent) -> Image:
    """The astronaut's photo, mirrored and masked; left bare if the landmark file cannot be had."""
    rgb = np.ascontiguousarray(read_rgb(samples.astronaut())[:, ::-1])
    try:
        outfit = Outfit([builtin_template("Surgical, blue")], height=0)
        return mask_photo(gallery.pack, load_landmarker(progress), rgb, outfit).rgb
    except MaskidError:
        return rgb
