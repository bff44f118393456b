"""Choosing a model pack, on the set-up screen and in the settings."""

from pathlib import Path

import streamlit as st

from maskid.gallery import Gallery
from maskid.models.catalogue import PACKS
from maskid.models.pack import is_on_machine, licence_of, packs_on_machine
from maskid.ui.widgets import done, errors_shown, plain, progress_bar


def setup_screen(gallery: Gallery, reason: str) -> None:
    st.title("Set up the face models", anchor=False)
    st.warning(plain(reason), icon=":material/cloud_off:")
    pack_chooser(gallery, working=False)
    if gallery.settings.method != "default" and st.button("Go back to the default method"):
        gallery.configure(method="default")
        st.rerun()


def pack_chooser(gallery: Gallery, working: bool = True) -> None:
    """The packs on this machine, then those to download, then a folder of one's own."""
    current = str(gallery.settings.models)
    chosen = None
    for source in dict.fromkeys([current] * working + packs_on_machine() + list(PACKS)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            about = PACKS[source].summary if source in PACKS else source
            st.markdown(
                f"**{plain(Path(source).name)}** · {plain(about)}  \n:small[Licence: {licence_of(source)}]",
                width="stretch",
            )
            label = "Use" if is_on_machine(source) else f"Download ({PACKS[source].megabytes} MB)"
            if working and source == current:
                st.badge("In use", icon=":material/check:", color="green")
            elif st.button(label, key=f"pack {source}", type="primary" if label == "Use" else "secondary"):
                chosen = source
    with st.form("pack folder"):
        folder = st.text_input(
            "Or a folder on this computer", help="A detector and a recogniser as .onnx files."
        )
        if st.form_submit_button("Use this folder") and folder:
            chosen = folder
    if chosen:
        with errors_shown(), progress_bar() as progress:
            gallery.use_pack(chosen, progress)
            st.session_state.pop("setup_failure", None)
            done(f"Now using {plain(gallery.pack.name)}.")
