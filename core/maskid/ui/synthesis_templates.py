"""Cutting, keeping and deleting templates of one's own, on the Mask synthesis page."""

from collections.abc import Mapping

import streamlit as st

from maskid.errors import InputError
from maskid.faces.find import main_face
from maskid.masks import cutting
from maskid.masks.photos import Outfit, mask_faces
from maskid.masks.templates import Template
from maskid.media import samples
from maskid.names import name_key
from maskid.store import templates
from maskid.ui.shell import Visit
from maskid.ui.synthesis import landmarker, opened
from maskid.ui.synthesis_outline import edit_outline
from maskid.ui.widgets import done, errors_shown, plain

DEMO_TEMPLATES = 10


def cutter(visit: Visit, file: bytes, kept: Mapping[str, bytes]) -> None:
    """The outline to correct, the result on a sample face, and a form to keep it."""
    photo = opened(visit.gallery.pack, file, "photo to cut")
    face = main_face(photo.faces, photo.rgb.shape)
    if face is None:
        raise InputError("No face was found. Use a photo of someone wearing the mask, taken from the front.")
    if not face.masked:
        st.warning("This face does not seem to wear a mask.", icon=":material/warning:")
    picture, suggested = cutting.close_up(photo.rgb, face, landmarker())
    left, right = st.columns(2)
    with left:
        attempt = st.session_state.get("outline attempt", 0)
        outline = edit_outline(picture, suggested, f"outline {photo.key} {attempt}")
        st.caption("Drag each point to just inside the mask's edge, or Tab to it and use the arrow keys.")
        if st.button("Start again", icon=":material/undo:"):
            st.session_state["outline attempt"] = attempt + 1
            st.rerun()
    with right, errors_shown():
        template = cutting.cut_template("", picture, outline)
        sample = opened(visit.gallery.pack, samples.astronaut().read_bytes(), "sample photo")
        tried = mask_faces(landmarker(), sample.rgb, sample.faces, Outfit([template], height=0)).rgb
        st.image(tried[:256, 96:352], "How it looks on another face", width=380)
        with st.form("keep template", border=False):
            name = st.text_input("Name of the template", max_chars=80)
            if st.form_submit_button("Keep this template", type="primary"):
                _keep(visit, name, template, kept)


def _keep(visit: Visit, name: str, template: Template, kept: Mapping[str, bytes]) -> None:
    if visit.demo and len(kept) >= DEMO_TEMPLATES:
        raise InputError(f"The demo keeps up to {DEMO_TEMPLATES} templates. Delete one first.")
    if name_key(name).casefold() in map(str.casefold, cutting.template_names(kept)):
        raise InputError(f"There is a template named {name} already. Choose another name.")
    templates.save(visit.gallery.db, name, cutting.template_to_bytes(template))
    done(f"Kept {plain(name)}. It is now in the list of templates.")


def kept_list(visit: Visit, kept: Mapping[str, bytes]) -> None:
    """The kept templates, each with a way to delete it."""
    if kept:
        st.subheader("Kept templates", anchor=False)
    with st.container(horizontal=True):
        for name, data in kept.items():
            with st.container(border=True, width=170):
                with errors_shown():
                    st.image(
                        cutting.thumbnail(cutting.template_from_bytes(name, data)), plain(name), "stretch"
                    )
                if st.popover("Delete").button("Delete for good", f"delete template {name}", type="primary"):
                    templates.delete(visit.gallery.db, name)
                    done(f"Deleted {plain(name)}.")
