"""The sections of the Settings page."""

import tempfile
from pathlib import Path

import streamlit as st

from maskid.gallery import Gallery
from maskid.matching.methods import METHODS
from maskid.review import recording
from maskid.store import accounts, sightings
from maskid.ui.parameters import rate_slider, voting_inputs
from maskid.ui.widgets import done, errors_shown, number_of, progress_bar


def recognition(gallery: Gallery) -> None:
    now = gallery.settings
    with st.form("recognition"), errors_shown():
        rate = rate_slider(now.false_alarm_rate)
        method = st.selectbox(
            "Method",
            METHODS,
            list(METHODS).index(now.method),
            format_func=lambda name: f"{name}: {METHODS[name].summary}".replace("`", ""),
            help="Every method is held to the false-alarm rate.",
        )
        expert = st.expander("Parameters of the voting methods")
        saved = st.form_submit_button("Save", type="primary", key="save recognition")
        with expert:
            voting = voting_inputs(now.voting)
        if saved:
            with progress_bar() as progress:  # a method that cannot work fails before anything changes
                Gallery(gallery.db, now.models, method=method).current(progress)
            gallery.configure(false_alarm_rate=rate, method=method, voting=voting)
            done("Saved.")
    if (applied := gallery.applied_calibrations()) and st.button(
        "Stop using the calibration from an evaluation"
    ):
        for space in applied:
            gallery.apply_calibration(space, None)
        done("Back to the built-in calibration.")


def privacy(gallery: Gallery) -> None:
    now = gallery.settings
    with st.form("privacy"), errors_shown():
        record = st.toggle("Keep identified faces for review", now.record_sightings)
        days, size = st.columns(2)
        keep_days = days.number_input("Delete them after (days)", 1, 3650, now.keep_days)
        keep_megabytes = size.number_input("Or once they exceed (MB)", 1, 10**6, now.keep_megabytes)
        if st.form_submit_button("Save", type="primary", key="save privacy"):
            gallery.configure(record_sightings=record, keep_days=keep_days, keep_megabytes=keep_megabytes)
            recording.expire(gallery)
            done("Saved.")

    def backup() -> bytes:
        with tempfile.TemporaryDirectory(prefix="maskid-") as scratch:
            gallery.db.backup(file := Path(scratch, "backup.duckdb"))
            return file.read_bytes()

    with st.container(horizontal=True):
        st.download_button(
            "Download a backup", backup, "maskid-backup.duckdb", icon=":material/download:", on_click="ignore"
        )
        with st.popover("Erase all sightings", icon=":material/delete:"), errors_shown():
            if st.button(
                f"Erase {number_of(sightings.count(gallery.db, sightings.Filter()), 'sighting')}",
                type="primary",
            ):
                with st.spinner("Erasing"):
                    sightings.erase_all(gallery.db)
                done("Erased.")
    st.caption("A backup holds every face and name. Bring one back with `maskid restore FILE`.")


def network(gallery: Gallery) -> None:
    now = gallery.settings
    st.markdown(
        "Browsers allow a camera only at `localhost` or over HTTPS: `maskid serve --cert FILE --key FILE`. "
        "Video from another network may also need a STUN or TURN server. None is used unless you name one."
    )
    with st.form("network"), errors_shown():
        server = st.text_input(
            "STUN or TURN server", now.ice_server, placeholder="turn:relay.example.org:3478"
        )
        user, password = st.columns(2)
        ice_user = user.text_input("Its user name", now.ice_user, autocomplete="off")
        ice_password = password.text_input("Its password", now.ice_password, type="password")
        if st.form_submit_button("Save", type="primary", key="save network"):
            gallery.configure(ice_server=server.strip(), ice_user=ice_user, ice_password=ice_password)
            done("Saved.")


def access(gallery: Gallery) -> None:
    if known := accounts.everyone(gallery.db):
        st.dataframe([{"Account": account.name, "Role": account.role} for account in known], hide_index=True)
    else:
        st.markdown("There are no accounts, so only this computer is served, with no sign-in.")
    st.markdown("Accounts are managed on the command line: `maskid account add NAME --role viewer`.")
