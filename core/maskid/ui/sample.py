"""What an empty gallery offers."""

import streamlit as st

from maskid.gallery.sample import enroll_sample, sample_probe
from maskid.ui.shell import Visit, page_path


def offer_sample(visit: Visit) -> None:
    with st.container(border=True):
        if not visit.is_admin:
            st.markdown(
                "**Nobody is enrolled yet,** so every face is unknown. An administrator can add people."
            )
            return
        st.markdown("**Nobody is enrolled yet.** Add people on the Gallery page, or see it work first.")
        if st.button("Try the sample", type="primary", icon=":material/play_arrow:"):
            with st.spinner("Enrolling a sample face"):
                enroll_sample(visit.gallery)
                st.session_state["sample_probe"] = sample_probe(visit.gallery)
            st.session_state["open_sample"] = True
            st.switch_page(page_path("identify"))
