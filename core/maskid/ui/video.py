"""An uploaded video, as a timeline of who appears when."""

import base64
import html

import plotly.graph_objects as go
import streamlit as st

from maskid.live.timeline import Timeline, make_timeline
from maskid.ui.shell import Visit
from maskid.ui.widgets import errors_shown, number_of, progress_bar, remembered

_MAX_ROWS = 1000


def uploaded_video(visit: Visit) -> None:
    """The whole "Video" mode."""
    file = st.file_uploader("A video to identify")
    recorded = visit.gallery.settings.record_sightings
    st.caption(
        "One picture of each face is kept for review." if recorded else "Faces shown here are not kept."
    )
    if file is None:
        st.session_state.pop("timeline", None)
        return

    def watch() -> Timeline:
        first_time = st.session_state.get("recorded_video") != file.file_id
        with progress_bar() as progress:
            timeline = make_timeline(visit.gallery, file.getvalue(), progress, keep=first_time)
        st.session_state["recorded_video"] = file.file_id
        return timeline

    with errors_shown():
        _show(remembered("timeline", (file.file_id, visit.gallery.db.stamp()), watch))


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:04.1f}"


def _show(timeline: Timeline) -> None:
    shown = timeline.appearances[:_MAX_ROWS]
    if not shown:
        st.info("No face was found in this video.", icon=":material/search_off:")
        return
    names = {one.name for one in timeline.appearances if one.name}
    st.subheader(f"{number_of(len(names), 'person', 'people')} recognised", anchor=False)
    st.plotly_chart(_chart(timeline), config={"displayModeBar": False})
    rows = [
        {
            "Face": "data:image/jpeg;base64," + base64.b64encode(one.jpeg).decode(),
            "Name": one.name or "Unknown",
            "From": _clock(one.start),
            "To": _clock(one.end),
            "Mask": "masked" if one.masked else "bare",
        }
        for one in shown
    ]
    st.dataframe(rows, column_config={"Face": st.column_config.ImageColumn(width=64)}, row_height=56)
    if len(timeline.appearances) > len(shown):
        st.caption(f"The table shows the first {_MAX_ROWS:,} appearances. The download has them all.")
    st.download_button(
        "Download the timeline",
        timeline.to_csv(),
        "timeline.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


def _chart(timeline: Timeline) -> go.Figure:
    """A row for each person, and a last one for all unknown faces. Masked spans are hatched."""
    people = sorted(dict.fromkeys(one.name for one in timeline.appearances), key=lambda name: name is None)
    row_of = {name: row for row, name in enumerate(people)}
    figure = go.Figure()
    for masked, legend, colour, hatch in ((False, "Bare", "#868e96", ""), (True, "Masked", "#1098ad", "/")):
        spans = [one for one in timeline.appearances if one.masked == masked]
        figure.add_bar(
            name=legend,
            orientation="h",
            y=[row_of[one.name] for one in spans],
            base=[one.start for one in spans],
            x=[one.end - one.start for one in spans],
            width=0.6,
            hovertext=[f"{_clock(one.start)} to {_clock(one.end)}" for one in spans],
            hoverinfo="text+name",
            marker={"color": colour, "pattern": {"shape": hatch, "fillmode": "overlay"}},
        )
    ticks = [html.escape((name or "Unknown")[:40], quote=False) for name in people]
    return figure.update_layout(
        barmode="overlay",
        height=130 + 36 * len(people),
        margin={"t": 30, "b": 0},
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis={"title": "Seconds", "range": [0, timeline.seconds], "showgrid": True},
        yaxis={
            "tickvals": list(row_of.values()),
            "ticktext": ticks,
            "autorange": "reversed",
            "showgrid": False,
        },
    )
