"""What the verdicts say about how the system is doing."""

from dataclasses import astuple
from datetime import date, datetime, timedelta

import plotly.graph_objects as go
import streamlit as st

from maskid.review import export
from maskid.store import people, verdicts
from maskid.ui.parameters import rate_slider
from maskid.ui.shell import Visit
from maskid.ui.widgets import browser_zone, done, number_of, plain

_AUDIT_LINES = 500


def error_rates(visit: Visit) -> None:
    db = visit.gallery.db
    days = verdicts.daily(db, browser_zone().utcoffset(None).total_seconds())
    if not days:
        st.info("Error rates appear once some sightings have verdicts.", icon=":material/monitoring:")
        return
    figure = go.Figure()
    for label, symbol, shares in (
        ("Strangers named", "x", [(day.strangers_named, day.strangers) for day in days.values()]),
        ("Enrolled people misnamed", "diamond", [(day.misnamed, day.known) for day in days.values()]),
        ("Enrolled people left unknown", "circle", [(day.missed, day.known) for day in days.values()]),
    ):
        figure.add_scatter(
            x=[str(date(1970, 1, 1) + timedelta(day)) for day in days],
            y=[part / whole if whole else None for part, whole in shares],
            text=[f"{part} of {whole}" for part, whole in shares],
            name=label,
            mode="lines+markers",
            marker={"symbol": symbol, "size": 11},
        )
    figure.update_layout(
        height=320, yaxis={"tickformat": ".0%", "rangemode": "tozero"}, xaxis={"type": "category"}
    )
    st.plotly_chart(figure.update_layout(legend={"orientation": "h"}, margin={"t": 10}))
    st.caption(
        "These count reviewed sightings only. Doubtful ones come first, so the true rates are likely lower."
    )
    pairs, photos = st.columns(2)
    pairs.subheader("Most often confused", anchor=False)
    confused = verdicts.confused_pairs(db)
    rows = [
        {"Named": given, "Really": truth or "(a stranger)", "Times": times}
        for given, truth, times in confused
    ]
    if rows:
        pairs.dataframe(rows, hide_index=True)
    else:
        pairs.caption("Nobody has been misnamed.")
    photos.subheader("Photos behind the most mistakes", anchor=False)
    blamed, names = verdicts.troublesome_photos(db), visit.gallery.current().names
    with photos.container(horizontal=True):
        for photo in sorted(people.photos(db, list(blamed)).values(), key=lambda photo: -blamed[photo.id]):
            st.image(
                photo.jpeg,
                f"{plain(names.get(photo.person))}: {number_of(blamed[photo.id], 'mistake')}",
                width=120,
            )


def preview(visit: Visit) -> None:
    """What another false-alarm rate would have done to the sightings so far."""
    now = visit.gallery.settings.false_alarm_rate
    rate = rate_slider(now)
    rows = {}
    for label, value in (("Now", now), ("With this setting", rate)):
        named, tally = verdicts.at_rate(visit.gallery.db, value)
        rows[label] = {
            "Sightings given a name": str(named),
            "Reviewed: enrolled people named rightly": f"{tally.named_rightly} of {tally.known}",
            "Reviewed: enrolled people misnamed": f"{tally.misnamed} of {tally.known}",
            "Reviewed: strangers named": f"{tally.strangers_named} of {tally.strangers}",
        }
    st.table(rows)
    if st.button("Apply this setting", type="primary", disabled=rate == now):
        visit.gallery.configure(false_alarm_rate=rate)
        done("The false-alarm rate is changed.")


def audit(visit: Visit) -> None:
    db = visit.gallery.db
    rows = [
        {"When": f"{datetime.fromtimestamp(time, browser_zone()):%Y-%m-%d %H:%M:%S}", "Who": who}
        | {"Sighting": sighting, "Verdict": verdict or "undone", "Person": truth or ""}
        for time, who, sighting, verdict, truth in map(astuple, verdicts.audit_trail(db, _AUDIT_LINES))
    ]
    if not rows:
        st.info("Every verdict will be listed here, with who gave it.", icon=":material/history:")
        return
    st.dataframe(rows, hide_index=True)
    st.download_button(
        "The whole trail as CSV", lambda: export.audit_csv(db), "audit.csv", "text/csv", on_click="ignore"
    )
