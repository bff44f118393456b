"""Showing who is in a photo, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import streamlit as st

from maskid.arrays import Image
from maskid.gallery.identifier import Identification
from maskid.live.overlay import Label, draw_labels
from maskid.matching.results import Explanation
from maskid.media.images import Picture, as_rgb, encode_jpeg, fit_within
from maskid.review.recording import record
from maskid.store import people
from maskid.ui.shell import Visit
from maskid.ui.widgets import errors_shown, number_of, pager, plain, remembered

_SHOWN_PIXELS, _FACES_A_PAGE = 1280, 8
_BANDS = {
    "accept": "within Da, so it is accepted without a vote",
    "vote": "between Da and Dn, so the eyebrows vote",
    "unknown": "beyond Dn, so the face is unknown",
}


@dataclass(frozen=True)
class _Result:
    drawn: bytes
    faces: Sequence[Identification]


def show_photo(visit: Visit, photo: Picture, key: str, source: str | None) -> None:
    """Identify a photo and show the result. With a ``source``, its faces are recorded once, for review."""

    def identify() -> _Result:
        rgb = as_rgb(photo)
        faces = visit.gallery.identify(rgb)
        recorded = st.session_state.setdefault("recorded", set())
        if source and key not in recorded:
            recorded.add(key)
            record(visit.gallery, faces, source)
        return _Result(encode_jpeg(_annotated(rgb, faces), 88), faces)

    with errors_shown():
        result = remembered(f"identified {key}", visit.gallery.db.stamp(), identify)
        picture, details = st.columns(2)
        picture.image(result.drawn, width="content")
        with details:
            if not result.faces:
                st.info("No face was found in this photo.", icon=":material/search_off:")
            first = pager(len(result.faces), _FACES_A_PAGE, f"faces page {key}")
            for face in result.faces[first : first + _FACES_A_PAGE]:
                with st.container(border=True):
                    _card(visit, face)


def forget_photos_but(keys: Sequence[str]) -> None:
    """Drop the results of photos that are no longer on the page."""
    wanted = {f"identified {key}" for key in keys}
    for slot in [
        slot for slot in st.session_state if str(slot).startswith("identified ") and slot not in wanted
    ]:
        del st.session_state[slot]


def _annotated(rgb: Image, faces: Sequence[Identification]) -> Image:
    small = fit_within(rgb, _SHOWN_PIXELS)
    boxes = [np.rint(face.face.box * len(small) / len(rgb)).astype(int).tolist() for face in faces]
    return draw_labels(small, [Label(tuple(box), face.name) for box, face in zip(boxes, faces, strict=True)])


def _card(visit: Visit, face: Identification) -> None:
    gallery, match = visit.gallery, face.match
    with st.container(horizontal=True):
        st.image(face.face.crop, "This face", width=112)
        if (
            visit.is_admin
            and match.ranked
            and (best := gallery.nearest_photo(match.ranked[0].person, face.descriptor))
        ):
            for photo in people.photos(gallery.db, [best]).values():
                st.image(photo.jpeg, "Best match" if face.name else "Nearest, but no match", width=112)
        with st.container(gap="xsmall"):
            st.subheader(plain(face.name or "Unknown"), anchor=False)
            st.badge(
                "Masked" if face.masked else "Bare",
                icon=f":material/{'masks' if face.masked else 'face'}:",
                color="gray",
            )
            if visit.is_admin and match.ranked:
                st.caption(
                    f"Score {match.ranked[0].score:.2f}; a name needs {match.threshold:.2f}.",
                    help="A score is a similarity, not a probability.",
                )
    if visit.is_admin and face.candidates:
        with st.expander("Candidates" + " and why" * bool(match.explanation)):
            st.table(
                [{"Name": plain(one.name), "Score": f"{one.score:.2f}"} for one in face.candidates],
                border="horizontal",
            )
            if match.explanation:
                _explain(visit, face, match.explanation)


def _explain(visit: Visit, face: Identification, why: Explanation) -> None:
    names = visit.gallery.current().names
    st.markdown(
        f"The nearest photo is at {why.neighbours[0].distance:.3f}: {_BANDS[why.band]} "
        f"(Da {why.accept_below:.2f}, Dn {why.unknown_above:.2f})."
    )
    if why.band != "unknown" and face.name is None:
        st.markdown("It stays unknown: too many strangers would score as well, or another face has the name.")
    if why.band == "vote":
        votes = ", ".join(f"{plain(names.get(person, '?'))} {count}" for person, count in why.votes.items())
        st.markdown(
            f"Votes: {votes}." if votes else "All the neighbours are one person, so no vote was needed."
        )
    patches = [("This face", face.descriptor.brows)]
    patches += [
        (f"{plain(names.get(one.person, '?'))}, {one.distance:.3f}", one.brows) for one in why.neighbours
    ]
    nearest = number_of(len(why.neighbours), "nearest photo")
    st.caption(f"Eyebrows of this face and its {nearest}, with their distances")
    with st.container(horizontal=True):
        for caption, brows in patches:
            if brows is not None:
                st.image(brows.transpose(1, 0, 2).reshape(brows.shape[1], -1), caption, width=160)
