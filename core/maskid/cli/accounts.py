"""``maskid account``."""

import sys

import click

from maskid import access, config
from maskid.access import Role
from maskid.store import accounts
from maskid.store.database import Database

_ROLES = click.Choice([role.name for role in Role])


def _password() -> str:
    """Asked for on a terminal; otherwise read from standard input, so it stays out of process lists."""
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")


@click.group()
def account() -> None:
    """Manage who may sign in. Once there is an account, everyone must."""


@account.command()
@click.argument("name")
@click.option("--role", type=_ROLES, required=True)
@click.option(
    "--oidc", is_flag=True, help="NAME is an e-mail address that signs in through OIDC, with no password."
)
def add(name: str, role: str, oidc: bool) -> None:
    """Make an account."""
    access.add_account(Database(config.data_dir()), name, Role[role], None if oidc else _password())


@account.command()
@click.argument("name")
def reset(name: str) -> None:
    """Set a new password, which also lifts a lock."""
    access.change_account(Database(config.data_dir()), name, password=_password())


@account.command()
@click.argument("name")
@click.argument("role", type=_ROLES)
def role(name: str, role: str) -> None:
    """Change an account's role."""
    access.change_account(Database(config.data_dir()), name, Role[role])


@account.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete an account."""
    db = Database(config.data_dir())
    accounts.delete(db, access.require_account(db, name).name)


@account.command("list")
def list_accounts() -> None:
    """List the accounts and their roles."""
    for one in accounts.everyone(Database(config.data_dir())):
        click.echo(f"{one.name}\t{one.role}\t{'password' if one.password else 'OIDC'}")
