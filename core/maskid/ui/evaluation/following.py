"""Picking a run, following it, and acting on it. The run is in the page's address, so a reload keeps it."""

from collections.abc import Sequence
from datetime import datetime

import streamlit as st

from maskid.evaluation.runs import Run, Runs
from maskid.ui.evaluation import choosing, reading
from maskid.ui.shell import Visit
from maskid.ui.widgets import browser_zone, done, errors_shown, plain

NEW, RESULTS, COMPARE = "New run", "Results", "Compare"
LAST_SETTINGS = "evaluation settings"
_VIEW, _RUN, _NEXT = "evaluation view", "evaluation run", "evaluation next view"


def choose_view(listed: Sequence[Run]) -> str:
    if _NEXT in st.session_state:
        st.session_state[_VIEW] = st.session_state.pop(_NEXT)
    elif _VIEW not in st.session_state:
        busy = "run" in st.query_params or any(run.row.status == "running" for run in listed)
        st.session_state[_VIEW] = RESULTS if busy else NEW
    views = [NEW, RESULTS, COMPARE]
    view = st.segmented_control("View", views, key=_VIEW, required=True, label_visibility="collapsed")
    if view == NEW:
        st.query_params.pop("run", None)
    return view or NEW


def open_run(run: int) -> None:
    st.session_state[_NEXT], st.query_params["run"] = RESULTS, str(run)
    st.session_state.pop(_RUN, None)
    st.rerun()


def name_of(run: Run) -> str:
    when = f"{datetime.fromtimestamp(run.row.created, browser_zone()):%d %b %H:%M}"
    return f"{run.id} · {run.row.title} · {run.settings.protocol} · {when}"


def show_run(visit: Visit, runs: Runs, listed: Sequence[Run]) -> None:
    by_id = {str(run.id): run for run in listed}
    if st.session_state.get(_RUN) not in by_id:
        linked = st.query_params.get("run", "")
        st.session_state[_RUN] = linked if linked in by_id else next(iter(by_id))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = by_id[st.selectbox("Run", list(by_id), format_func=lambda key: name_of(by_id[key]), key=_RUN)]
        again = st.button("Change and run again", icon=":material/replay:")
        with st.popover("Delete", icon=":material/delete:", key=f"delete {run.id}"):
            st.write("Its results go for good, and so do its uploaded photos unless another run uses them.")
            deleted = st.button("Delete this run", type="primary")
    st.query_params["run"] = str(run.id)
    with errors_shown():
        if deleted:
            with st.spinner("Deleting"):
                runs.delete(run.id)
            reading.drop_findings()
            done(f"Deleted run {run.id}.")
        if again:
            st.session_state[LAST_SETTINGS], st.session_state[_NEXT] = (run.source.folder, run.settings), NEW
            choosing.choose(runs, run.row.title, run.source)
        if run.row.status == "done":
            reading.show_findings(visit, runs, run)
        elif run.row.status == "running":
            _follow(runs, run.id)
        else:
            _offer_resume(runs, run)


@st.fragment(run_every=1)
def _follow(runs: Runs, run: int) -> None:
    row = next((one.row for one in runs.all() if one.id == run), None)
    if row is None or row.status != "running":
        st.rerun()
    text = plain(row.message) + (f": {row.done:,} of {row.total:,}" if row.total else "")
    if (left := row.seconds_left) is not None:
        text += f", about {left:.0f} s left" if left < 120 else f", about {left / 60:.0f} minutes left"
    st.progress(min(row.done / max(row.total, 1), 1.0), text)
    st.caption("The run goes on if you leave or reload this page.")
    if st.button("Cancel", icon=":material/stop:"):
        runs.cancel(run)
        st.rerun()


def _offer_resume(runs: Runs, run: Run) -> None:
    if run.row.status == "failed":
        st.error(plain(run.row.message), icon=":material/error:")
    else:
        st.info(f"This run was {run.row.status}. What it had computed is kept.", icon=":material/pause:")
    if st.button("Resume", type="primary", icon=":material/play_arrow:"):
        runs.start(run.id)
        st.rerun()
