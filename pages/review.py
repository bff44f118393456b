"""Work through sightings, and see what the verdicts imply."""

import streamlit as st

from maskid.store import sightings
from maskid.ui import insights, review, shell

visit = shell.enter("review")

if not sightings.count(visit.gallery.db, sightings.Filter()):
    advice = "Faces from the Identify page will appear here."
    if not visit.gallery.settings.record_sightings:
        advice = "Recording is turned off in the settings."
    st.info(f"There are no sightings. {advice}", icon=":material/fact_check:")
    st.stop()

views = {
    "Sightings": review.queue,
    "Recurring unknowns": review.groups,
    "Error rates": insights.error_rates,
    "Try another setting": insights.preview,
    "Audit trail": insights.audit,
}
for tab, show in zip(st.tabs(list(views), key="review view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            show(visit)
