"""Who may sign in."""

from dataclasses import dataclass

from maskid.store.database import Database


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    password: str | None
    failures: int = 0
    locked_until: float = 0.0


def everyone(db: Database) -> list[Account]:
    return [Account(*row) for row in db.rows("SELECT * FROM accounts ORDER BY name")]


def find(db: Database, name: str) -> Account | None:
    rows = db.rows("SELECT * FROM accounts WHERE name = ?", name)
    return Account(*rows[0]) if rows else None


def save(db: Database, account: Account) -> None:
    with db.transaction():
        delete(db, account.name)
        db.insert("accounts", [tuple(vars(account).values())])


def delete(db: Database, name: str) -> None:
    db.rows("DELETE FROM accounts WHERE name = ?", name)
