"""The queue of sightings on the Review page."""

from collections.abc import Sequence
from datetime import datetime, time

import streamlit as st

from maskid.review import export, grouping, verdicts
from maskid.store import people, sightings
from maskid.store.sightings import SOURCES, VERDICTS, Filter, Sighting, Verdict
from maskid.ui.people import person_picker
from maskid.ui.shell import Visit
from maskid.ui.widgets import browser_zone, done, errors_shown, number_of, pager, plain, remembered

_A_PAGE, _GROUPS_A_PAGE, _GROUP_FACES = 6, 4, 12
_SHOWN_CANDIDATES = 3


def queue(visit: Visit) -> None:
    db = visit.gallery.db
    wanted, doubtful_first = _filters(visit)
    total = sightings.count(db, wanted)
    bar, cards = st.container(horizontal=True, vertical_alignment="center"), st.container()
    first = pager(total, _A_PAGE, "review page")
    shown = sightings.get(db, sightings.listed(db, wanted, doubtful_first, first, _A_PAGE))
    waiting = [sighting.id for sighting in shown if sighting.verdict is None]
    covers = people.covers(db, [person for one in shown for person in one.candidates[:_SHOWN_CANDIDATES]])
    with bar:
        st.caption(number_of(total, "sighting"), width="content")
        st.toggle("Confirmed faces join the gallery", True, key="learn")
        if last := st.session_state.get("last verdict"):
            st.button(
                "Undo the last verdict",
                icon=":material/undo:",
                shortcut="Z",
                on_click=_undo,
                args=(visit, last),
            )
        _bulk(visit, [id for id in waiting if st.session_state.get(f"tick {id}")] or waiting)
        csv = lambda: export.sightings_csv(db, wanted)  # noqa: E731
        st.download_button(
            "CSV", csv, "sightings.csv", "text/csv", icon=":material/download:", on_click="ignore"
        )
    with cards:
        if not shown:
            st.info("Nothing to review with these filters.", icon=":material/done_all:")
        for sighting in shown:
            with st.container(border=True, horizontal=True):
                _card(visit, sighting, covers, keys=sighting.id in waiting[:1])


def _filters(visit: Visit) -> tuple[Filter, bool]:
    with st.container(horizontal=True):
        labels = {"none": "Not reviewed", "any": "Any"} | {
            verdict: verdict.capitalize() for verdict in VERDICTS
        }
        verdict = st.selectbox("Verdict", labels, format_func=labels.__getitem__)
        name = person_picker(visit.gallery, "Person", "review person")
        days = st.date_input("Days", [], format="YYYY-MM-DD")
        source = st.selectbox("Source", SOURCES, index=None, placeholder="Any", format_func=str.capitalize)
        mask = st.selectbox("Mask", ["Masked", "Bare"], index=None, placeholder="Any")
        order = st.selectbox("Order", ["Doubtful first", "Newest first"])
    midnights = [datetime.combine(day, time(), browser_zone()).timestamp() for day in days]
    since, until = (midnights[0], midnights[-1] + 86400) if midnights else (None, None)
    person, masked = people.find(visit.gallery.db, name) if name else None, mask == "Masked" if mask else None
    return Filter(
        person, since, until, source, masked, None if verdict == "any" else verdict
    ), order == "Doubtful first"


def _judge(visit: Visit, ids: Sequence[int], verdict: Verdict, name: str | None = None) -> None:
    verdicts.give(visit.gallery, ids, verdict, visit.user, name, st.session_state.get("learn", True))
    st.session_state["last verdict"] = ids


_give = errors_shown()(_judge)


def _undo(visit: Visit, ids: Sequence[int]) -> None:
    with errors_shown():
        verdicts.undo(visit.gallery, ids, visit.user)
        st.session_state["last verdict"] = None


def _bulk(visit: Visit, ids: Sequence[int]) -> None:
    with st.popover(
        f"Judge {len(ids)} at once", disabled=not ids, help="Those ticked, or else all on this page."
    ):
        for label, verdict in (
            ("All right", "right"),
            ("All strangers", "stranger"),
            ("None is a face", "not a face"),
        ):
            st.button(label, on_click=_give, args=(visit, ids, verdict), width="stretch")
        if st.button("All someone else…", width="stretch"):
            _ask_who(visit, ids)


@st.dialog("Who is it?")
def _ask_who(visit: Visit, ids: Sequence[int]) -> None:
    name = person_picker(visit.gallery, "Name", "who", new=True)
    if st.button("Save", type="primary", disabled=not name):
        with errors_shown():
            _judge(visit, ids, "someone else", name)
            st.rerun()


def _card(visit: Visit, sighting: Sighting, covers: dict[int, bytes], keys: bool) -> None:
    """The face, the people it resembles, and the verdict's buttons, which answer to ``keys`` on one card."""
    names, id = visit.gallery.current().names, sighting.id

    def button(label: str, key: str, verdict: Verdict, name: str | None = None) -> None:
        shortcut = key if keys else None
        st.button(
            label,
            f"{key} {id}",
            on_click=_give,
            args=(visit, [id], verdict, name),
            shortcut=shortcut,
            width="stretch",
        )

    with st.container(width=250, gap="xsmall"):
        st.image(sighting.jpeg, width=150)
        st.markdown(f"**{plain(names.get(sighting.named or 0, 'Unknown'))}**")
        when = datetime.fromtimestamp(sighting.time, browser_zone())
        st.caption(f"{when:%Y-%m-%d %H:%M} · {sighting.source} · {'masked' if sighting.masked else 'bare'}")
    for place, (person, score) in enumerate(
        zip(sighting.candidates[:_SHOWN_CANDIDATES], sighting.scores, strict=False)
    ):
        if person in covers and person in names:
            with st.container(width=150, gap="xsmall"):
                st.image(covers[person], width=110)
                side = "≥" if score >= sighting.threshold else "<"
                st.caption(
                    f"**{plain(names[person])}**  \n{score:.2f} {side} {sighting.threshold:.2f} needed"
                )
                if not sighting.verdict and person != sighting.named:
                    button("This one", str(place + 1), "someone else", names[person])
    with st.container(width=190, gap="xsmall"):
        if sighting.verdict:
            truth = f": {plain(names[sighting.truth])}" if sighting.truth in names else ""
            st.markdown(f"Verdict: **{sighting.verdict}**{truth}")
            st.button("Undo", f"undo {id}", icon=":material/undo:", on_click=_undo, args=(visit, [id]))
            return
        if sighting.named:
            button("Right", "Y", "right")
        if st.button("Someone else…", f"else {id}", shortcut="E" if keys else None, width="stretch"):
            _ask_who(visit, [id])
        button("A stranger", "S", "stranger")
        button("Not a face", "N", "not a face")
        st.checkbox("Select", key=f"tick {id}")


def groups(visit: Visit) -> None:
    gallery = visit.gallery
    unknown = sightings.unknown(gallery.db, grouping.RECENT)
    with st.spinner("Grouping unknown faces"):
        found = remembered("groups", unknown, lambda: grouping.recurring_unknowns(gallery))
    if not found:
        st.info("No unknown face has come back yet.", icon=":material/group:")
    first = pager(len(found), _GROUPS_A_PAGE, "groups page")
    for group in found[first : first + _GROUPS_A_PAGE]:
        with st.form(f"group {group[0]}"), errors_shown():
            st.markdown(f"**Seen {len(group)} times.** Only the ticked faces are enrolled.")
            chosen = []
            with st.container(horizontal=True):
                for sighting in sightings.get(gallery.db, group[:_GROUP_FACES]):
                    with st.container(width=96, gap=None):
                        st.image(sighting.jpeg, width="stretch")
                        chosen += [sighting.id] * st.checkbox("Same", True, key=f"same {sighting.id}")
            name = st.text_input("Name", key=f"group name {group[0]}")
            if st.form_submit_button("Enrol this group", type="primary") and chosen:
                verdicts.give(gallery, chosen, "someone else", visit.user, name)
                done(f"Enrolled {number_of(len(chosen), 'face')} as {plain(name)}.")
