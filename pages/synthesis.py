"""Put a synthetic mask on a photo or a whole dataset, and cut templates from photos of real masks."""

import streamlit as st

from maskid.access import Role
from maskid.masks.cutting import template_names, templates_named
from maskid.masks.photos import Outfit, mask_faces
from maskid.matching.mask_effect import similarities
from maskid.store import templates
from maskid.ui import synthesis, synthesis_templates
from maskid.ui.shell import enter
from maskid.ui.widgets import errors_shown

visit = enter("synthesis")
pack, kept = visit.gallery.pack, templates.load(visit.gallery.db)
one_photo, dataset, own_template = st.tabs(["One photo", "A dataset", "Your own mask"])

with one_photo:
    controls, result = st.columns([1, 2], gap="large")
    with controls:
        file = synthesis.choose_photo(visit)
        name = st.selectbox("Template", template_names(kept), key="template")
        colour, height = synthesis.choose_colour("photo"), synthesis.choose_height("photo")
        triangles = st.toggle("Show landmarks and triangles")
    with result, errors_shown():
        if file is None:
            st.info("Choose a photo of a bare face to see it in a mask.", icon=":material/add_a_photo:")
        else:
            photo = synthesis.opened(pack, file, "photo to mask")
            outfit = Outfit(templates_named(name, kept), colour, height)
            masked = mask_faces(synthesis.landmarker(), photo.rgb, photo.faces, outfit)
            synthesis.before_and_after(photo.rgb, masked, triangles)
            synthesis.show_similarities(similarities(pack, masked))

with dataset, errors_shown():
    if visit.demo:
        st.info("The demo masks one photo at a time.", icon=":material/lock:")
    elif visit.role < Role.researcher:
        st.info("Researchers and administrators can mask a whole dataset.", icon=":material/lock:")
    else:
        st.write("Every photo comes back with a mask on, as a PNG with the same name and folder.")
        uploads, outfit = synthesis.choose_dataset(), synthesis.choose_outfit(kept)
        uploaded = [upload.file_id for upload in uploads]
        if st.button("Mask the dataset", type="primary", disabled=not uploads):
            st.session_state["masked dataset"] = uploaded, synthesis.mask_dataset(pack, uploads, outfit)
        made_from, made = st.session_state.get("masked dataset", (None, None))
        if made_from == uploaded:
            synthesis.show_dataset(*made)
        else:
            st.session_state.pop("masked dataset", None)

with own_template:
    if visit.role < Role.researcher:
        st.info("Researchers and administrators can add templates.", icon=":material/lock:")
    else:
        st.write(
            "Cut a template from a photo of someone in a real mask. Only what is inside the outline is kept."
        )
        if wearing := st.file_uploader("A photo of a masked face, taken from the front"):
            with errors_shown():
                synthesis_templates.cutter(visit, wearing.getvalue(), kept)
        synthesis_templates.kept_list(visit, kept)
