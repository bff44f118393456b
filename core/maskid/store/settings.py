"""The choices that an administrator makes, kept in the store."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from maskid.errors import InputError
from maskid.matching.calibration import DEFAULT_RATE, check_rate
from maskid.matching.methods import Voting, method_named
from maskid.store.database import Database


@dataclass(frozen=True)
class Settings:
    """``ice_server`` is a STUN or TURN address for cameras on other networks; empty keeps WebRTC local."""

    models: str | None = None
    method: str = "default"
    false_alarm_rate: float = DEFAULT_RATE
    voting: Voting = field(default_factory=Voting)
    record_sightings: bool = True
    keep_days: int = 30
    keep_megabytes: int = 2000
    ice_server: str = ""
    ice_user: str = ""
    ice_password: str = ""

    def __post_init__(self) -> None:
        method_named(self.method)
        check_rate(self.false_alarm_rate)
        if self.keep_days < 1 or self.keep_megabytes < 1:
            raise InputError("Sightings are kept for at least a day and up to at least a megabyte.")
        if self.ice_server and not self.ice_server.startswith(("stun:", "turn:", "turns:")):
            raise InputError("A relay's address starts with stun:, turn: or turns:.")


def load(db: Database) -> Settings:
    saved = json.loads(db.get("settings") or "{}")
    return Settings(**saved | {"voting": Voting(**saved.get("voting", {}))})


def change(db: Database, **changes: Any) -> None:
    with db.transaction():
        db.put("settings", json.dumps(asdict(replace(load(db), **changes))))
        db.announce()
