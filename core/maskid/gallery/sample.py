"""A sample gallery, so that a newcomer sees a recognition at once."""

import numpy as np

from maskid.arrays import Image
from maskid.errors import MaskidError
from maskid.faces.landmarks import load_landmarker
from maskid.gallery.gallery import Gallery
from maskid.masks.photos import Outfit, mask_photo
from maskid.masks.templates import builtin_template
from maskid.media import samples
from maskid.media.images import read_rgb
from maskid.progress import Progress, silent

ASTRONAUT = "Eileen Collins"


def enroll_sample(gallery: Gallery) -> None:
    gallery.enroll(ASTRONAUT, samples.astronaut())


def sample_probe(gallery: Gallery, progress: Progress = silent) -> Image:
    """The astronaut's photo, mirrored and masked; left bare if the landmark file cannot be had."""
    rgb = np.ascontiguousarray(read_rgb(samples.astronaut())[:, ::-1])
    try:
        outfit = Outfit([builtin_template("Surgical, blue")], height=0)
        return mask_photo(gallery.pack, load_landmarker(progress), rgb, outfit).rgb
    except MaskidError:
        return rgb
