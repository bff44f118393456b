"""Who may do what: roles, passwords, and the rule for a dashboard with no accounts."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from urllib.parse import urlsplit

from maskid.errors import InputError
from maskid.names import check_name, name_key
from maskid.store import accounts
from maskid.store.accounts import Account
from maskid.store.database import Database

MIN_PASSWORD = 8
_FREE_ATTEMPTS, _FIRST_WAIT, _LONGEST_WAIT = 5, 30, 900
_LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "::1"}
_PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
    "x-client-ip",
)


class Role(IntEnum):
    """Each role may do all that the ones before it may."""

    viewer = 1
    researcher = 2
    administrator = 3


def is_direct_loopback(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a request came from a browser on this machine that asked for this machine by name.

    The host name matters because a web page can point its own name at 127.0.0.1.
    """
    sent = {key.lower(): value for key, value in headers.items()}
    if address not in (None, "127.0.0.1", "::1", "::ffff:127.0.0.1") or any(
        key.startswith(_PROXY_HEADERS) for key in sent
    ):
        return False
    urls = "//" + sent.get("host", "localhost"), sent.get("origin", "//localhost")
    try:
        return all(urlsplit(url).hostname in _LOOPBACK_HOSTS for url in urls)
    except ValueError:
        return False


def account_key(name: str) -> str:
    return name_key(name).casefold()


def _hashed(password: str, salt: str) -> str:
    key = hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26, dklen=32)
    return f"scrypt${salt}${key.hex()}"


def _new_hash(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise InputError(f"A password needs at least {MIN_PASSWORD} characters.")
    return _hashed(password, secrets.token_hex(16))


def add_account(db: Database, name: str, role: Role, password: str | None) -> None:
    """With no password, the account is for whoever OIDC vouches for under that e-mail address."""
    account = Account(
        account_key(check_name(name)), role.name, None if password is None else _new_hash(password)
    )
    with db.transaction():
        if accounts.find(db, account.name):
            raise InputError(f"There is an account named {name} already.")
        accounts.save(db, account)


def require_account(db: Database, name: str) -> Account:
    if (account := accounts.find(db, account_key(name))) is None:
        raise InputError(f"There is no account named {name}.")
    return account


def change_account(db: Database, name: str, role: Role | None = None, password: str | None = None) -> None:
    """A new password also lifts a lock and signs the account out everywhere."""
    hashed = None if password is None else _new_hash(password)
    with db.transaction():
        old = require_account(db, name)
        accounts.save(db, Account(old.name, role.name if role else old.role, hashed or old.password))


def sign_in(db: Database, name: str, password: str) -> Account:
    """The account, or `InputError`. After five failures in a row each attempt must wait, ever longer."""
    with db.transaction():  # the attempt counts before it is checked, so parallel ones gain nothing
        account = accounts.find(db, account_key(name))
        if account and (wait := account.locked_until - time.time()) > 0:
            raise InputError(f"Too many failed attempts. Try again in {wait + 1:.0f} seconds.")
        if account:
            over = account.failures + 1 - _FREE_ATTEMPTS
            until = time.time() + min(_FIRST_WAIT * 2 ** min(over, 9), _LONGEST_WAIT) if over >= 0 else 0
            accounts.save(db, replace(account, failures=account.failures + 1, locked_until=until))
    stored = (account and account.password) or "scrypt$none$"  # an unknown name takes as long as a known one
    if not hmac.compare_digest(_hashed(password, stored.split("$")[1]), stored) or account is None:
        raise InputError("The name or the password is wrong.")
    change_account(db, account.name)
    return account
