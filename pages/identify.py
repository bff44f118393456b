"""Say who is in front of the camera, in a photo or in a video."""

import streamlit as st

from maskid.ui import identified, sample, shell
from maskid.ui.widgets import pager, plain

PHOTOS_A_PAGE = 5

visit = shell.enter("identify")
with st.container():  # always there, since moving the camera's frame would stop it
    if not visit.gallery.current().names:
        sample.offer_sample(visit)

if st.session_state.pop("open_sample", False):
    st.session_state["identify_mode"] = "Photos"
st.session_state.setdefault("identify_mode", "Live camera")
modes = ["Live camera", "Snapshot", "Photos", "Video"]
mode = st.segmented_control("Source", modes, key="identify_mode", required=True, label_visibility="collapsed")

if mode == "Live camera":
    from maskid.ui import live

    live.camera(visit)
elif mode == "Video":
    from maskid.ui import video

    video.uploaded_video(visit)
else:
    if mode == "Snapshot":
        files = list(filter(None, [st.camera_input("Take a photo", width=480)]))
    else:
        files = st.file_uploader("Photos to identify", accept_multiple_files=True)
    recorded = visit.gallery.settings.record_sightings
    st.caption("Faces shown here are kept for review." if recorded else "Faces shown here are not kept.")
    identified.forget_photos_but(["sample", *(file.file_id for file in files)])
    first = pager(len(files), PHOTOS_A_PAGE, "photos page")
    for file in files[first : first + PHOTOS_A_PAGE]:
        if mode == "Photos":
            st.markdown(f"**{plain(file.name)}**")
        identified.show_photo(
            visit, file.getvalue(), file.file_id, "upload" if mode == "Photos" else "snapshot"
        )
    if mode == "Photos" and not files and "sample_probe" in st.session_state:
        st.markdown("**Sample:** the NASA portrait that was enrolled, mirrored and in a synthetic mask.")
        identified.show_photo(visit, st.session_state["sample_probe"], "sample", None)
