"""The ways to add people on the Gallery page."""

import io
from collections import Counter
from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from maskid.arrays import Image
from maskid.errors import InputError
from maskid.faces.find import find_faces
from maskid.gallery.enrolment import Outcome, Submission, dominant_face
from maskid.media.archives import unpacked
from maskid.media.images import read_rgb
from maskid.media.video import is_video
from maskid.names import check_name
from maskid.ui.shell import Visit
from maskid.ui.widgets import errors_shown, number_of, plain, progress_bar, remembered

_MOST_CHOICES = 24
_SKIP = -1


def add_people(visit: Visit) -> None:
    ways = ["Photos or video", "Camera", "Folder or zip"]
    way = st.segmented_control("Enrol from", ways, default=ways[0], required=True)
    batch = st.session_state.setdefault("enrolments", 0)  # new keys empty the uploaders after each one
    with errors_shown():
        outcomes = _many_people(visit, batch) if way == ways[2] else _one_person(visit, batch, way == ways[1])
        if outcomes:
            st.session_state.update(outcomes=outcomes, enrolments=batch + 1)
            st.rerun()
    _report(st.session_state.get("outcomes", []))


def _one_person(visit: Visit, batch: int, camera: bool) -> list[Outcome]:
    name = st.text_input("Name", key=f"name {batch}", help="An enrolled person's name adds to their photos.")
    if camera:
        snapshot = st.camera_input("Take a photo without a mask", key=f"snapshot {batch}", width=480)
        files = [snapshot] if snapshot else []
    else:
        label = "Photos without a mask, or a video of 5 to 10 seconds"
        files = st.file_uploader(label, accept_multiple_files=True, key=f"photos {batch}")
    ids = [file.file_id for file in files]
    choices = remembered("face choices", ids, lambda: [_choices(visit, file) for file in files])
    picks = [_pick(file, *choice) if choice else None for file, choice in zip(files, choices, strict=True)]
    if not st.button("Enrol", type="primary", icon=":material/person_add:", disabled=not files):
        return []
    submissions = [
        Submission(check_name(name), file.name, file.getvalue(), pick)
        for file, pick in zip(files, picks, strict=True)
        if pick != _SKIP
    ]
    if not submissions:
        raise InputError("Pick the person's face first.")
    with progress_bar() as progress:
        outcomes = visit.gallery.enroll_all(submissions, progress)
    skipped = [file.name for file, pick in zip(files, picks, strict=True) if pick == _SKIP]
    return outcomes + [
        Outcome(name, label, "refused", ("None of its faces was picked.",)) for label in skipped
    ]


def _choices(visit: Visit, file: UploadedFile) -> tuple[list[Image], bool] | None:
    """If a photo has several faces: their crops, and whether the first stands out."""
    try:
        if is_video(file.name, file.getvalue()):
            return None
        rgb = read_rgb(file.getvalue())
    except InputError:
        return None  # enrolling will say why
    faces = find_faces(visit.gallery.pack.detector, rgb)
    crops = [face.crop for face in faces[:_MOST_CHOICES]]
    return (crops, dominant_face(faces, rgb.shape) is not None) if len(faces) > 1 else None


def _pick(file: UploadedFile, crops: list[Image], first_stands_out: bool) -> int:
    with st.container(border=True):
        with st.container(horizontal=True):
            for place, crop in enumerate(crops, start=1):
                st.image(crop, f"Face {place}", width=84)
        pick = st.pills(
            f"{plain(file.name)} has several faces. Which is the person?",
            range(len(crops)),
            default=0 if first_stands_out else None,
            format_func=lambda place: f"Face {place + 1}",
            key=f"pick {file.file_id}",
        )
    return _SKIP if pick is None else pick


def _many_people(visit: Visit, batch: int) -> list[Outcome]:
    st.caption("One folder for each person, named after them, with their photos or short videos inside.")
    left, right = st.columns(2)
    archive = left.file_uploader("A zip", type="zip", key=f"zip {batch}")
    files = right.file_uploader("Or a folder", accept_multiple_files="directory", key=f"folder {batch}")
    if not st.button("Enrol", type="primary", icon=":material/group_add:", disabled=not (archive or files)):
        return []
    outcomes = []
    with progress_bar() as progress:
        if archive:
            with unpacked(archive) as folder:
                outcomes += visit.gallery.enroll_folder(folder, progress, short_labels=True)
        if files:
            with unpacked([(file.name, io.BytesIO(file.getvalue())) for file in files]) as folder:
                outcomes += visit.gallery.enroll_folder(folder, progress, short_labels=True)
    return outcomes


def _report(outcomes: Sequence[Outcome]) -> None:
    counts = Counter(outcome.status for outcome in outcomes)
    if counts["added"]:
        names = {outcome.name for outcome in outcomes if outcome.photos}
        whose = plain(*names) if len(names) == 1 else number_of(len(names), "person", "people")
        photos = sum(len(outcome.photos) for outcome in outcomes)
        st.success(f"Enrolled {number_of(photos, 'photo')} of {whose}.", icon=":material/check:")
    if counts["unchanged"]:
        st.info(
            f"{number_of(counts['unchanged'], 'file was', 'files were')} enrolled already.",
            icon=":material/info:",
        )
    noted = sorted(
        (outcome for outcome in outcomes if outcome.notes), key=lambda one: one.status != "refused"
    )
    rows = [
        {"File": one.label, "Result": "Added" if one.photos else "Refused", "Note": " ".join(one.notes)}
        for one in noted
    ]
    if len(rows) > 6:
        st.warning(f"{counts['refused']:,} refused, {len(rows) - counts['refused']:,} added with a warning.")
        st.dataframe(rows, hide_index=True)
        return
    for row in rows:
        alert, icon = (st.error, "block") if row["Result"] == "Refused" else (st.warning, "warning")
        alert(f"**{row['Result']}: {plain(row['File'])}.** {plain(row['Note'])}", icon=f":material/{icon}:")
