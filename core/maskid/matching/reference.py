"""Where a network's reference calibration comes from."""

from pathlib import Path

import numpy as np

from maskid.faces.find import find_faces
from maskid.matching.calibration import Calibration, Spread, read_calibrations
from maskid.matching.descriptors import Describer
from maskid.media import samples
from maskid.media.images import read_rgb

MEASURED = Path(__file__).with_name("calibrations.json")
PACK_FILE = "calibration.json"
_USUAL = Calibration(Spread(0.01, 0.078), Spread(0.025, 0.088), Spread(0.035, 0.094))


def known_calibration(describer: Describer) -> Calibration | None:
    """The calibration that the pack brings, or that maskid has measured for its network."""
    own = read_calibrations(describer.pack.folder / PACK_FILE) if describer.pack.folder else {}
    return (read_calibrations(MEASURED) | own).get(describer.vector_space)


def reference_calibration(describer: Describer) -> Calibration:
    """`known_calibration`, or a cautious one for a network that nobody has measured.

    That is the widest of three: what small networks usually give, what the vector's length allows, and what
    the network makes of the seven sample faces, less one standard error, since they are so few.
    """
    if known := known_calibration(describer):
        return known
    detector, photos = describer.pack.detector, (samples.group(), samples.astronaut())
    faces = [face for path in photos for face in find_faces(detector, read_rgb(path))]
    if len(faces) < 5:
        return _USUAL
    vectors = np.stack([describer.describe(face.portrait, masked=False).vectors for face in faces])

    def widened(usual: Spread, slot: int) -> Spread:
        scores = (vectors[:, slot] @ vectors[:, slot].T)[np.triu_indices(len(vectors), 1)]
        sd, error = float(scores.std()), len(scores) ** -0.5
        seen = Spread(float(scores.mean()) - error * sd, sd * (1 - error))
        return usual.at_least(seen).at_least(Spread(0, 1.15 / np.sqrt(vectors.shape[-1])))

    return Calibration(widened(_USUAL.bare, 0), widened(_USUAL.mixed, -1), widened(_USUAL.masked, -1))
