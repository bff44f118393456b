"""Enrol people, and look after who is enrolled."""

import streamlit as st

from maskid.store import people
from maskid.ui import enrolling, sample, shell
from maskid.ui import people as people_ui

visit = shell.enter("gallery")
gallery = visit.gallery

if person := people.get(gallery.db, st.session_state.get("person")):
    people_ui.edit(gallery, person)
else:
    with st.expander("Add people", expanded=True, icon=":material/person_add:"):
        enrolling.add_people(visit)
    if gallery.current().names:
        people_ui.browse(gallery)
    else:
        sample.offer_sample(visit)
