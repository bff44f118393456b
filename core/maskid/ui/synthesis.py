"""Widgets of the Mask synthesis page, for one photo and for a whole dataset."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from maskid.arrays import Image
from maskid.digests import sha256_of
from maskid.faces.face import Face
from maskid.faces.find import find_faces
from maskid.faces.landmarks import Landmarker, load_landmarker
from maskid.masks import cutting
from maskid.masks.fabrics import Colour
from maskid.masks.files import Report, mask_to_zip
from maskid.masks.photos import MaskedPhoto, Outfit, colour_named, draw_fan
from maskid.media import samples
from maskid.media.archives import unpacked
from maskid.media.images import encode_png, read_rgb, resize
from maskid.models.pack import Pack
from maskid.store import people
from maskid.ui.shell import Visit
from maskid.ui.widgets import number_of, plain, progress_bar, remembered

_SHOWN_SIDE = 720
_LISTED_PEOPLE = 200


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded photo with its faces. `key` changes with the photo."""

    key: str
    rgb: Image
    faces: list[Face]


def landmarker() -> Landmarker:
    with progress_bar() as progress:
        return load_landmarker(progress)


def opened(pack: Pack, file: bytes, slot: str) -> Picture:
    """Decode a photo and find its faces, once for as long as it stays in `slot`."""
    key = sha256_of(file)

    def read() -> Picture:
        rgb = read_rgb(file)
        return Picture(key, rgb, find_faces(pack.detector, rgb))

    return remembered(slot, (key, pack.source), read)


def choose_photo(visit: Visit) -> bytes | None:
    """The file of the photo to mask. Gallery faces are for administrators only."""
    sources = ["Sample", "Upload", "Snapshot"] + ["Gallery"] * visit.is_admin
    source = st.segmented_control("Photo", sources, default="Sample", required=True)
    if source == "Sample":
        return samples.astronaut().read_bytes()
    if source == "Gallery" and visit.is_admin:
        return _gallery_photo(visit)
    file = (
        st.camera_input("Look at the camera")
        if source == "Snapshot"
        else st.file_uploader("A photo of a bare face")
    )
    return file.getvalue() if file else None


def _gallery_photo(visit: Visit) -> bytes | None:
    db = visit.gallery.db
    text = st.text_input("Search names") if people.count(db) > _LISTED_PEOPLE else ""
    listed = {person.id: person.name for person in people.search(db, text, limit=_LISTED_PEOPLE)}
    if not listed:
        st.info("No name matches." if text else "Nobody is enrolled yet. Add people on the Gallery page.")
        return None
    person = st.selectbox("Person", listed, format_func=listed.__getitem__)
    return people.covers(db, [person]).get(person)


def choose_colour(key: str) -> Colour | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.toggle("Choose a colour", key=f"{key} dyed"):
            return colour_named(
                st.color_picker("Colour", "#3f7f6b", key=f"{key} colour", label_visibility="collapsed")
            )
    return None


def choose_height(key: str) -> float:
    return st.slider(
        "How high it is worn",
        -1.0,
        1.0,
        0.0,
        0.1,
        "%.1f",
        key=f"{key} height",
        help="−1 is just over the tip of the nose; 1 is just under the eyes.",
    )


def before_and_after(bare: Image, masked: MaskedPhoto, triangles: bool) -> None:
    """Both pictures, cropped to the masked faces and their surroundings; the download is the whole photo."""
    points = np.vstack([fitting.landmarks for fitting in masked.fittings])
    margin = 0.7 * max(np.ptp(fitting.landmarks, axis=0).max() for fitting in masked.fittings)
    x0, y0 = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    x1, y1 = np.minimum(points.max(axis=0) + margin, bare.shape[1::-1]).astype(int)
    scale = _SHOWN_SIDE / max(x1 - x0, y1 - y0)
    before, after = (resize(rgb[y0:y1, x0:x1], scale) for rgb in (bare, masked.rgb))
    for fitting in masked.fittings if triangles else ():
        outline, landmarks = (
            (xy - (x0, y0) + 0.5) * scale - 0.5 for xy in (fitting.outline, fitting.landmarks)
        )
        before, after = draw_fan(before, outline, landmarks), draw_fan(after, outline)
    for column, picture, caption in zip(st.columns(2), (before, after), ("Before", "After"), strict=True):
        column.image(picture, caption, width="stretch")
    for warning in masked.warnings:
        st.warning(plain(warning), icon=":material/warning:")
    st.download_button(
        "Download the photo",
        partial(encode_png, masked.rgb),
        "masked.png",
        "image/png",
        icon=":material/download:",
    )


def show_similarities(scores: tuple[float, float] | None) -> None:
    if scores is None:
        st.info("With this mask on, the face is no longer detected, so it cannot be compared.")
        return
    st.subheader("Similarity to the bare face", anchor=False)
    with st.container(horizontal=True):
        st.metric(
            "Plain method", f"{scores[0]:.2f}", help="Compares the whole face, mask and all.", border=True
        )
        st.metric(
            "Default method",
            f"{scores[1]:.2f}",
            help="Also compares only what a mask leaves visible.",
            border=True,
        )
    st.caption(
        "1 is identical, and strangers score near 0. Two separate photos of a person would score lower."
    )


def choose_outfit(kept: Mapping[str, bytes]) -> Outfit:
    """The masks for a dataset."""
    names = st.multiselect(
        "Templates", cutting.template_names(kept), placeholder="All the built-in ones, at random"
    )
    with st.expander("More settings"):
        colour = choose_colour("dataset")
        height = None if st.toggle("Vary how high they are worn", True) else choose_height("dataset")
        main_face_only = st.toggle("Mask only the subject of each photo")
        seed = st.number_input("Seed", 0, 2**31, 0, help="The same seed gives each photo the same mask.")
    chosen = [template for name in names for template in cutting.templates_named(name, kept)]
    return Outfit(chosen or None, colour, height, seed, main_face_only)


def choose_dataset() -> list[UploadedFile]:
    if st.segmented_control("Dataset", ["Zip", "Folder"], default="Zip", required=True) == "Folder":
        return st.file_uploader("A folder of photos", accept_multiple_files="directory")
    archive = st.file_uploader("A zip of photos", "zip")
    return [archive] if archive else []


def mask_dataset(pack: Pack, uploads: Sequence[UploadedFile], outfit: Outfit) -> tuple[IO[bytes], Report]:
    """A zip of the masked photos, in a temporary file that goes with its last reference."""
    result = tempfile.TemporaryFile(prefix="maskid-")  # noqa: SIM115
    for upload in uploads:
        upload.seek(0)
    zipped = len(uploads) == 1 and uploads[0].name.lower().endswith(".zip")
    files: list[tuple[str, IO[bytes]]] = [(upload.name, upload) for upload in uploads]
    with unpacked(uploads[0] if zipped else files) as folder, progress_bar() as progress:
        return result, mask_to_zip(pack, folder, result, outfit, progress)


def show_dataset(archive: IO[bytes], report: Report) -> None:
    def content() -> bytes:
        archive.seek(0)
        return archive.read()

    if report.written:
        st.success(
            f"Masked {report.written:,} of {number_of(report.photos, 'photo')}.", icon=":material/check:"
        )
        st.download_button(
            "Download the zip", content, "masked.zip", "application/zip", icon=":material/download:"
        )
    else:
        st.error("No photo could be masked.", icon=":material/error:")
    if report.notes:
        rows = [
            {
                "Photo": note.name,
                "In the zip": "No" if note.skipped else "Yes",
                "What was not masked": note.message,
            }
            for note in report.notes
        ]
        st.dataframe(rows, hide_index=True)
