"""Small pieces that every page uses."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta, timezone
from typing import TypeVar

import streamlit as st

from maskid.errors import MaskidError
from maskid.progress import Progress

T = TypeVar("T")


def plain(text: object) -> str:
    """Escape a user's text for any label, caption or alert, all of which render Markdown."""
    # Links, icons and arrows are recognised even after escaping, so a word joiner breaks them up.
    unlinked = re.sub(
        r"(:(?=[\w/+-])|@|(?<=www)|-(?=[->])|<(?=[-=])|[>~](?==))", "\\1\u2060", str(text), flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(unlinked.split()))


def browser_zone() -> timezone:
    return timezone(timedelta(minutes=-(st.context.timezone_offset or 0)))


def number_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a `MaskidError` as a message and carry on after the block."""
    try:
        yield
    except MaskidError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that appears when first told something, and goes at the end of the block."""
    place, shown = st.empty(), 0.0

    def report(label: str, done: int, total: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.2:
            shown, share = time.monotonic(), min(done / max(total, 1), 1.0)
            place.progress(share, f"{plain(label)}: {share:.0%}")

    try:
        yield report
    finally:
        place.empty()


def pager(total: int, size: int, key: str) -> int:
    """Page controls for a list of ``total`` items, if it needs any. Returns the first item's place."""
    pages = -(-total // size)
    if pages <= 1:
        return 0
    if st.session_state.get(key, 1) > pages:
        st.session_state[key] = pages
    return (st.pagination(pages, key=key) - 1) * size


def remembered(slot: str, key: object, compute: Callable[[], T]) -> T:
    """The result of ``compute``, kept in this visitor's session until ``key`` changes."""
    kept = st.session_state.get(slot)
    if kept is None or kept[0] != key:
        st.session_state[slot] = kept = key, compute()
    return kept[1]


def done(message: str) -> None:
    """Redraw the page after a change, and confirm it. Escape users' text in ``message`` with `plain`."""
    st.session_state["confirmation"] = message
    st.rerun()
