"""The live camera, and beside it who is in view."""

import time
from collections.abc import Sequence
from datetime import datetime

import streamlit as st
from streamlit_webrtc.webrtc import SignallingTimeoutError

from maskid.errors import MaskidError
from maskid.gallery.identifier import Identification
from maskid.live.naming import Seen, Summary
from maskid.live.stream import Stream
from maskid.ui import webrtc
from maskid.ui.shell import Visit
from maskid.ui.widgets import browser_zone, number_of, plain

_REFRESH_SECONDS, _CONNECT_SECONDS = 0.5, 8.0
_INSECURE = (
    "Browsers allow the camera only on HTTPS pages or on the computer that runs maskid, and this page is "
    "plain HTTP from another. An administrator can start it with `maskid serve --cert FILE --key FILE`. "
    "Until then, take a snapshot with this device's camera app and add it under Photos."
)
_NO_ROUTE = (
    "No video is reaching the server. Live video needs a direct route (WebRTC), which a firewall, proxy or "
    "container may block. An administrator can name a STUN or TURN server in Settings. "
    "Snapshots work without one."
)


def camera(visit: Visit) -> None:
    """The whole "Live camera" mode."""
    if not webrtc.is_secure(st.context.url or ""):
        _offer_instead(_INSECURE, "Use photos", "Photos")
        return
    stream = st.session_state.get("stream")
    if stream is None or stream.gallery is not visit.gallery:
        st.session_state["stream"] = stream = Stream(visit.gallery)
    if not stream.running:
        stream.refresh()
    video, beside = st.columns([3, 2], gap="medium")
    with video:
        try:
            started = webrtc.player(stream)
        except SignallingTimeoutError:
            _offer_instead(_NO_ROUTE, "Use snapshots", "Snapshot")
            return
        _mirror(stream)
    if started and not st.session_state.get("camera_started"):
        st.session_state.update(camera_started_at=time.monotonic(), live_enrolled=(True, ""))
    st.session_state["camera_started"] = started
    ticking = started or stream.running  # the last stays end a moment after the camera stops
    with beside:
        st.fragment(_panel, run_every=_REFRESH_SECONDS if ticking else None)(visit, stream, started, ticking)


@st.fragment  # a rerun of the whole page may move the player, and moving it stops the camera
def _mirror(stream: Stream) -> None:
    stream.mirror = st.toggle("Mirror the picture", value=True)


def _offer_instead(reason: str, label: str, mode: str) -> None:
    st.warning(reason, icon=":material/videocam_off:")
    if st.button(label, type="primary", on_click=st.session_state.update, args=({"identify_mode": mode},)):
        st.rerun()


def _panel(visit: Visit, stream: Stream, started: bool, ticking: bool) -> None:
    if ticking and not started and not stream.running:
        st.rerun()
    status, settings = stream.status(), visit.gallery.settings
    if not settings.record_sightings:
        st.markdown(":material/visibility_off: **Sightings are not recorded.**")
    else:
        kept = "until you leave" if visit.demo else f"for {number_of(settings.keep_days, 'day')}"
        notice = f"**Sightings are recorded:** one picture of each face, kept {kept}."
        st.markdown(f":red[:material/radio_button_checked:] {notice}")
    with st.container():  # always there, so that what follows keeps its place, and its focus
        _problems(stream, status.error, started)
    if started:
        st.subheader("In view", anchor=False)
        lines = [_described(one.identification, visit.is_admin) for one in status.in_view]
        st.markdown("  \n".join(lines) or "Nobody")
        st.caption(f"{status.frames_per_second:.0f} frames a second")
        if visit.is_admin:
            _enrolment(visit, [one for one in status.in_view if one.identification.name is None])
    else:
        st.caption("Start the camera to see who is in front of it.")
    _recent(status.recent)


def _problems(stream: Stream, error: str | None, started: bool) -> None:
    if error:
        st.error(plain(error), icon=":material/error:")
    since = st.session_state.get("camera_started_at")
    if (
        since
        and stream.last_frame_at < since
        and (not started or time.monotonic() - since > _CONNECT_SECONDS)
    ):
        _offer_instead(_NO_ROUTE, "Use snapshots", "Snapshot")


def _described(one: Identification, with_score: bool = False) -> str:
    score = f" · score {one.candidates[0].score:.2f}" if with_score and one.name else ""
    return f"**{plain(one.name or 'Unknown')}** · {'masked' if one.masked else 'bare'}{score}"


def _enrolment(visit: Visit, unknown: Sequence[Seen]) -> None:
    """One name field, which outlasts the faces that come and go, and a button beside each unknown face."""
    # Streamlit keeps a button's arguments for the whole visit, so the faces are not among them.
    st.session_state["live_offered"] = {one.stay: one.best for one in unknown}
    with st.form("enrol", clear_on_submit=True, enter_to_submit=len(unknown) == 1):
        st.text_input("Enrol an unknown face as", key="live_name", placeholder="Name")
        with st.container(horizontal=True, vertical_alignment="center"):
            for one in unknown:
                st.image(one.best.crop, width=56)
                st.form_submit_button(
                    "Enrol", key=f"enrol {one.stay}", type="primary", on_click=_enrol, args=(visit, one.stay)
                )
            if not unknown:
                st.form_submit_button("Enrol", disabled=True, help="No unknown face is in view.")
        succeeded, message = st.session_state.get("live_enrolled", (True, ""))
        if message:
            (st.success if succeeded else st.error)(message)


def _enrol(visit: Visit, stay: int) -> None:
    if (face := st.session_state["live_offered"].get(stay)) is None:
        st.session_state["live_enrolled"] = False, "That face is no longer in view. Nobody was enrolled."
        return
    try:
        outcome = visit.gallery.enroll_face(st.session_state["live_name"], face)
        st.session_state["live_enrolled"] = (
            True,
            plain(" ".join([f"Enrolled {outcome.name}.", *outcome.notes])),
        )
    except MaskidError as error:
        st.session_state["live_enrolled"] = False, plain(error)


def _recent(stays: Sequence[Summary]) -> None:
    if stays:
        zone = browser_zone()
        st.subheader("Recent sightings", anchor=False)
        lines = [
            f"{datetime.fromtimestamp(stay.began, zone):%H:%M:%S} · {_described(stay.identification)}"
            for stay in stays
        ]
        st.markdown("  \n".join(lines))
