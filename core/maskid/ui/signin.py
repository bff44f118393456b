"""Signing in, by password or OIDC, and the refusal of outsiders while there are no accounts."""

import streamlit as st

from maskid import access
from maskid.access import Role
from maskid.store import accounts
from maskid.store.database import Database
from maskid.ui.widgets import errors_shown, plain

LOCAL_USER = "(this computer)"
_WATCH_SECONDS = 5


def identity(db: Database) -> tuple[str, Role] | None:
    """The visitor's name and role, looked up on every run so that a changed account takes effect at once."""
    known = {account.name: account for account in accounts.everyone(db)}
    if not known:
        local = access.is_direct_loopback(st.context.ip_address, st.context.headers)
        return (LOCAL_USER, Role.administrator) if local else None
    name, password = st.session_state.get("account", (_oidc_address(), None))
    account = known.get(name)
    return (account.name, Role[account.role]) if account and account.password == password else None


@st.fragment(run_every=_WATCH_SECONDS)
def watch(db: Database, known: tuple[str, Role]) -> None:
    """Redraw a page that is left open, with its camera and downloads, once its account has changed."""
    with errors_shown():
        if identity(db) != known:
            st.rerun()


def _oidc_address() -> str | None:
    if st.user.get("is_logged_in") and st.user.get("email_verified") not in (False, "false"):
        return access.account_key(str(st.user.get("email", "")))
    return None


def sign_out() -> None:
    st.session_state.clear()
    if st.user.get("is_logged_in"):
        st.logout()


def gate(db: Database) -> None:
    """What someone sees who has no identity yet."""
    known = accounts.everyone(db)
    with st.container(horizontal_alignment="center"), st.container(width=420):
        st.title("maskid", anchor=False)
        if not known:
            st.error(
                "This dashboard serves only the computer it runs on, at `localhost`. To open it to others, "
                "run `maskid account add NAME --role administrator` there.",
                icon=":material/lock:",
            )
            return
        if st.user.get("is_logged_in"):
            st.warning(f"There is no account for {plain(st.user.get('email'))}. Ask an administrator.")
            st.button("Sign out", on_click=sign_out)
        elif any(account.password is None for account in known):
            st.button("Sign in with your organisation", on_click=st.login, width="stretch")
        with st.form("sign in"):
            name = st.text_input("Name", autocomplete="username")
            password = st.text_input("Password", type="password", autocomplete="current-password")
            if st.form_submit_button("Sign in", type="primary"):
                account = access.sign_in(db, name, password)
                st.session_state.clear()  # nothing of an earlier visitor's carries over
                st.session_state["account"] = account.name, account.password
                st.rerun()
