"""Refits the committed calibrations on the fitting half of LFW: ``python -m benchmarks.calibrate``.

It rewrites dlib's centre and ``calibrations.json``, and prints the tail of strangers' scores.
"""

import numpy as np

from benchmarks import research
from maskid.errors import InputError
from maskid.faces.face import Face
from maskid.faces.find import find_faces, main_face
from maskid.faces.landmarks import load_landmarker
from maskid.masks.photos import Outfit, mask_photo
from maskid.matching.calibration import Calibration, Spread, impostor_scores, write_calibrations
from maskid.matching.descriptors import Describer
from maskid.matching.reference import MEASURED
from maskid.media.images import read_rgb
from maskid.models.dlib_models import CENTRE_FILE
from maskid.models.pack import load_pack
from maskid.parallel import map_ordered

PEOPLE = 1200


def fitting_faces() -> list[Face]:
    """One face each of different people, every second one in a synthetic mask."""
    pack, landmarker = load_pack(research.pack_folder()), load_landmarker()
    paths = [photos[0] for photos in research.people("lfw", research.FITTING)[:PEOPLE]]

    def look(place: int) -> Face | None:
        rgb = read_rgb(paths[place])
        try:
            rgb = mask_photo(pack, landmarker, rgb, Outfit(seed=place)).rgb if place % 2 else rgb
        except InputError:
            return None
        return main_face(find_faces(pack.detector, rgb), rgb.shape)

    return [face for face in map_ordered(look, range(len(paths))) if face]


def calibrate(describer: Describer, faces: list[Face]) -> Calibration:
    descriptors = list(map_ordered(lambda face: describer.describe(face.portrait, face.masked), faces))
    people, vectors = np.arange(len(faces)), np.stack([one.vectors[-1] for one in descriptors])
    scores = impostor_scores(vectors, people, vectors, people)
    spread = Spread.of(scores)
    tail = (np.quantile(scores, 1 - 10.0 ** -np.arange(1, 6)) - spread.mean) / spread.sd
    print(describer.pack.name, describer.views, "deviations at 1 in 10 … 100,000:", tail.round(2))
    return Calibration.fit(descriptors, people.tolist())


def main() -> None:
    faces, dlib = fitting_faces(), load_pack("dlib")
    few = faces[: PEOPLE // 6]  # dlib is twenty times slower
    centre = vars(dlib.recogniser)["centre"]
    centre += dlib.recogniser.run([face.crop for face in few])[:, 0].mean(axis=0)
    np.savetxt(CENTRE_FILE, centre, "%.4f")
    calibrations = {}
    for pack, some in ((load_pack(research.pack_folder()), faces), (dlib, few)):
        for describer in (Describer(pack, "plain"), Describer(pack, "covered")):
            calibrations[describer.vector_space] = calibrate(describer, some)
    write_calibrations(MEASURED, calibrations)


if __name__ == "__main__":
    main()
