"""The frame around every page: navigation, and the checks on who is there.

A direct link can run a page without ``app.py``, so each page starts with `enter`, which does every check.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit import net_util

from maskid import config
from maskid.access import Role
from maskid.errors import MaskidError, ModelError
from maskid.gallery import Gallery
from maskid.review import recording
from maskid.store import settings
from maskid.store.database import Database
from maskid.ui import signin
from maskid.ui.packs import setup_screen
from maskid.ui.widgets import errors_shown, plain, progress_bar

DEMO_PHOTOS = 50
_ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<circle cx="16" cy="16" r="15" fill="#0b7285"/>
<path d="M6 17l10-3 10 3-3 8-7 3-7-3zM9 9h4v3H9zM19 9h4v3h-4z" fill="#fff"/></svg>"""

# Streamlit asks an outside service for this machine's address when a request comes from an unknown origin.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]


@dataclass(frozen=True)
class PageRule:
    title: str
    icon: str
    role: Role
    in_demo: bool


PAGES = {
    "identify": PageRule("Identify", "face", Role.viewer, True),
    "gallery": PageRule("Gallery", "group", Role.administrator, True),
    "synthesis": PageRule("Mask synthesis", "masks", Role.viewer, True),
    "review": PageRule("Review", "fact_check", Role.administrator, True),
    "evaluation": PageRule("Evaluation", "monitoring", Role.researcher, False),
    "training": PageRule("Training", "model_training", Role.researcher, False),
    "settings": PageRule("Settings", "settings", Role.administrator, False),
}


@dataclass(frozen=True)
class Visit:
    """Who is looking, and at which gallery. In a ``demo``, visitors administer a private one in memory."""

    user: str
    role: Role
    gallery: Gallery
    demo: bool = False

    @property
    def is_admin(self) -> bool:
        """Whether they may see and change the gallery."""
        return self.role is Role.administrator

    def may_open(self, page: str) -> bool:
        return self.role >= PAGES[page].role and (PAGES[page].in_demo or not self.demo)


@st.cache_resource(show_spinner=False)
def _shared_gallery(folder: Path) -> Gallery:
    return Gallery(folder)


def _visit() -> Visit | None:
    if not config.is_demo():
        gallery = _shared_gallery(config.data_dir())
        who = signin.identity(gallery.db)
        return Visit(*who, gallery) if who else None
    if "demo_gallery" not in st.session_state:
        db, server = Database(None, DEMO_PHOTOS), _shared_gallery(config.data_dir()).settings
        relay = {field: value for field, value in vars(server).items() if field.startswith("ice_")}
        settings.change(db, keep_megabytes=3, **relay)
        st.session_state["demo_gallery"] = Gallery(db, server.models)
    return Visit("visitor", Role.administrator, st.session_state["demo_gallery"], demo=True)


def page_path(page: str) -> Path:
    return config.DASHBOARD / "pages" / f"{page}.py"


def _navigate(visit: Visit | None) -> st.Page:
    st.set_page_config(page_icon=_ICON)  # or the browser would fetch the page's own icon from Google
    pages = [
        st.Page(
            page_path(name),
            title=rule.title,
            icon=f":material/{rule.icon}:",
            visibility="visible" if visit and visit.may_open(name) else "hidden",
        )
        for name, rule in PAGES.items()
    ]
    return st.navigation(pages, position="top" if visit else "hidden")


def run() -> None:
    """List the pages and run the chosen one."""
    st.session_state["routed"] = True
    try:
        visit = _visit()
    except MaskidError:
        visit = None  # the page will say what is wrong
    try:
        with errors_shown():
            _navigate(visit).run()
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        st.error(
            "Something went wrong. Nothing is lost; the details are in the server's log.",
            icon=":material/error:",
        )


def enter(page: str, needs_models: bool = True) -> Visit:
    """Start a page, or stop it with a refusal, a sign-in form or the set-up screen."""
    st.set_page_config(f"{PAGES[page].title} · maskid", _ICON, layout="wide")
    with errors_shown():
        visit = _visit()
        if not st.session_state.get("routed"):
            _navigate(visit)  # from now on Streamlit goes through app.py
            st.session_state["routed"] = True
            st.rerun()
        if visit is None:
            signin.gate(_shared_gallery(config.data_dir()).db)
        elif not visit.may_open(page):
            st.warning(
                "This page is not open to you. An administrator can change that.", icon=":material/lock:"
            )
        elif not needs_models or _models_ready(visit):
            _heading(page, visit)
            return visit
    return st.stop()


def _models_ready(visit: Visit) -> bool:
    """Download and re-embed as needed. A failure is kept, so that not every click tries again."""
    attempt = visit.gallery.settings
    failed, reason = st.session_state.get("setup_failure", (None, ""))
    if failed != attempt:
        try:
            with progress_bar() as progress:
                visit.gallery.current(progress)
            return True
        except ModelError as error:
            st.session_state["setup_failure"] = attempt, (reason := str(error))
    if visit.may_open("settings"):
        setup_screen(visit.gallery, reason)
    else:
        st.session_state.pop("setup_failure")
        st.warning("The face models are not set up yet. Ask an administrator.", icon=":material/build:")
    return False


def _heading(page: str, visit: Visit) -> None:
    if not st.session_state.get("expired"):
        st.session_state["expired"] = True
        recording.expire(visit.gallery)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(PAGES[page].title, anchor=False)
        if visit.demo:
            st.caption(
                f"Demo: your gallery is private, holds {DEMO_PHOTOS} photos, and goes when you leave.",
                width="content",
            )
        elif visit.user != signin.LOCAL_USER:
            st.button(
                f"Sign out {plain(visit.user)}",
                icon=":material/logout:",
                type="tertiary",
                on_click=signin.sign_out,
            )
            signin.watch(visit.gallery.db, (visit.user, visit.role))
    if message := st.session_state.pop("confirmation", None):
        st.toast(message, icon=":material/check:")
