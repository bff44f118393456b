"""Everything an administrator can set."""

import streamlit as st

from maskid.ui import packs, settings, shell

gallery = shell.enter("settings").gallery

with st.container(width=860):
    st.header("Recognition", anchor=False)
    settings.recognition(gallery)

    st.header("Privacy and backup", anchor=False)
    settings.privacy(gallery)

    st.header("Models", anchor=False)
    st.caption("Changing pack re-embeds the gallery from its stored faces. Nobody has to enrol again.")
    packs.pack_chooser(gallery)

    st.header("Access", anchor=False)
    settings.access(gallery)
    with st.expander("Cameras on other computers"):
        settings.network(gallery)
