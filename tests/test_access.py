import pytest

from maskid import access
from maskid.access import Role
from maskid.errors import InputError
from maskid.store.database import Database
from tests.helpers import bytes_under, maskid


@pytest.mark.parametrize(
    ("address", "headers", "served"),
    [
        (None, {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        ("::1", {"Host": "[::1]:8501"}, True),
        ("192.0.2.7", {"Host": "localhost"}, False),
        (None, {"Host": "rebound.example:8501"}, False),
        (None, {"Host": "localhost.example"}, False),
        (None, {"Host": "[broken"}, False),
        (None, {"Host": "localhost", "Origin": "http://other.example"}, False),
        (None, {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, False),
        (None, {"Host": "localhost", "Forwarded": "for=192.0.2.7"}, False),
    ],
)
def test_without_accounts_only_direct_loopback_is_served(address, headers, served):
    assert access.is_direct_loopback(address, headers) == served


def test_accounts_from_the_command_line(data):
    maskid("account", "add", "Admin", "--role", "viewer", input="first password\n")
    maskid("account", "role", "admin", "administrator")
    maskid("account", "reset", "admin", input="second password\n")
    assert maskid("account", "list").stdout == "admin\tadministrator\tpassword\n"
    assert access.sign_in(Database(data), "ADMIN", "second password").role == "administrator"
    assert b"second password" not in bytes_under(data)
    assert (
        "at least 8" in maskid("account", "add", "x", "--role", "viewer", input="short\n", check=False).stderr
    )


def test_guessing_is_throttled_until_a_reset(data):
    db = Database(data)
    access.add_account(db, "admin", Role.administrator, "the password")
    for _ in range(5):
        with pytest.raises(InputError, match="wrong"):
            access.sign_in(db, "admin", "a guess")
    with pytest.raises(InputError, match="Too many"):
        access.sign_in(Database(data), "admin", "the password")
    access.change_account(db, "admin", password="a new password")
    assert access.sign_in(db, "admin", "a new password").name == "admin"


@pytest.mark.parametrize("name", ["someone@example.org", "nobody"])
def test_no_password_opens_an_oidc_or_unknown_account(data, name):
    access.add_account(db := Database(data), "someone@example.org", Role.viewer, None)
    with pytest.raises(InputError, match="wrong"):
        access.sign_in(db, name, "")
