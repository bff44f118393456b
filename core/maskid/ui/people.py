"""Browsing and editing who is enrolled."""

import streamlit as st

from maskid.gallery import Gallery
from maskid.store import people
from maskid.store.people import Person, Photo
from maskid.ui.widgets import done, errors_shown, number_of, pager, plain

_PEOPLE_A_PAGE, _PHOTOS_A_PAGE = 18, 12


def browse(gallery: Gallery) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search", placeholder="Part of a name", icon=":material/search:")
        flagged = st.toggle("Only those to check", help="People with a photo that may be of someone else.")
    total = people.count(gallery.db, search, flagged)
    st.caption(number_of(total, "person", "people"))
    grid = st.container(horizontal=True)
    shown = people.search(
        gallery.db, search, flagged, pager(total, _PEOPLE_A_PAGE, "people page"), _PEOPLE_A_PAGE
    )
    covers = people.covers(gallery.db, [person.id for person in shown])
    for person in shown:
        with grid.container(border=True, width=160, gap="xsmall"):
            if person.id in covers:
                st.image(covers[person.id], width="stretch")
            st.markdown(f"**{plain(person.name)}**")
            st.caption(
                number_of(person.photos, "photo")
                + f" · :orange[⚠ {person.flagged} to check]" * bool(person.flagged)
            )
            st.button("Open", key=f"open {person.id}", width="stretch", on_click=_open, args=(person.id,))


def _open(person: int | None) -> None:
    st.session_state["person"] = person


def person_picker(
    gallery: Gallery, label: str, key: str, but: str | None = None, new: bool = False
) -> str | None:
    """A searchable list of everyone. With ``new``, a name that is not in it can be typed."""
    names = sorted((name for name in gallery.current().names.values() if name != but), key=str.casefold)
    hint = "Choose a person, or type a new name" if new else "Choose a person"
    return st.selectbox(label, names, index=None, key=key, placeholder=hint, accept_new_options=new)


def edit(gallery: Gallery, person: Person) -> None:
    st.button("Everyone", icon=":material/arrow_back:", type="tertiary", on_click=_open, args=(None,))
    st.header(plain(person.name), anchor=False)
    with st.container(horizontal=True):
        with st.popover("Rename", icon=":material/edit:"), st.form("rename", border=False), errors_shown():
            new_name = st.text_input("New name", person.name)
            if st.form_submit_button("Save the name"):
                gallery.rename(person.name, new_name)
                done(f"Renamed to {plain(new_name)}.")
        with st.popover("Merge", icon=":material/merge:"), errors_shown():
            into = person_picker(gallery, "This is the same person as", "merge into", but=person.name)
            if st.button("Merge the two", disabled=not into) and into:
                with st.spinner("Merging"):
                    gallery.merge(person.name, into)
                _open(people.find(gallery.db, into))
                done(f"Merged into {plain(into)}.")
        with st.popover("Forget", icon=":material/delete_forever:"), errors_shown():
            st.write(
                "This erases their name, photos and sightings for good. "
                "It cannot reach backups or uploaded datasets."
            )
            if st.button("Forget this person", type="primary"):
                with st.spinner("Erasing"):
                    gallery.forget(person.name)
                st.session_state.pop("outcomes", None)
                done("Forgotten.")
    grid = st.container(horizontal=True)
    first = pager(person.photos, _PHOTOS_A_PAGE, f"photos page {person.id}")
    for photo in people.photos_of(gallery.db, person.id, first, _PHOTOS_A_PAGE):
        with grid.container(border=True, width=200, gap="xsmall"):
            _photo(gallery, person, photo)
    if lookalikes := people.lookalikes_of(gallery.db, person.id, _PHOTOS_A_PAGE):
        with st.expander("Faces marked in review as not this person"), st.container(horizontal=True):
            for photo in lookalikes:
                with st.container(width=110, gap="xsmall"):
                    st.image(photo.jpeg, width="stretch")
                    st.button(
                        "Remove", key=f"remove {photo.id}", on_click=gallery.delete_photo, args=(photo.id,)
                    )


def _photo(gallery: Gallery, person: Person, photo: Photo) -> None:
    st.image(photo.jpeg, plain(photo.label), width="stretch")
    for warning in photo.warnings:
        st.caption(f":orange[⚠] {plain(warning)}")
    with errors_shown():
        if photo.resembles and st.button(
            f"Move to {plain(photo.resembles)}", key=f"move {photo.id}", width="stretch"
        ):
            gallery.move_photo(photo.id, photo.resembles)
            done("Moved the photo.")
        with st.popover("Delete", icon=":material/delete:", width="stretch"):
            st.write(
                "This is their only photo, so the person goes too."
                if person.photos == 1
                else "This cannot be undone."
            )
            if st.button("Delete this photo", key=f"delete {photo.id}", type="primary"):
                gallery.delete_photo(photo.id)
                done("Deleted the photo.")
