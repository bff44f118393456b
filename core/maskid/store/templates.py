"""The mask templates that users cut from their own photos."""

from maskid.errors import InputError
from maskid.names import check_name, name_key
from maskid.store.database import Database


def load(db: Database) -> dict[str, bytes]:
    return dict(db.rows("SELECT name, template FROM templates ORDER BY lower(name)"))


def save(db: Database, name: str, template: bytes) -> None:
    name = name_key(check_name(name))
    with db.transaction():
        if db.value("SELECT 1 FROM templates WHERE name = ?", name):
            raise InputError(f"There is a template named {name} already. Choose another name.")
        db.insert("templates", [(name, template)])


def delete(db: Database, name: str) -> None:
    db.rows("DELETE FROM templates WHERE name = ?", name)
