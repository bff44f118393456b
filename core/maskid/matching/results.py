"""What a method says about one face."""

from dataclasses import dataclass, field
from typing import Literal

from maskid.arrays import Image


@dataclass(frozen=True)
class Ranked:
    """A person and their score, which is a similarity and never a probability."""

    person: int
    score: float


@dataclass(frozen=True, eq=False)
class Neighbour:
    photo: int
    person: int
    distance: float
    brows: Image | None


@dataclass(frozen=True, eq=False)
class Explanation:
    """How a nearest-neighbour method decided. The bounds are Da and Dn on the chosen distance's scale."""

    neighbours: tuple[Neighbour, ...]
    band: Literal["accept", "vote", "unknown"]
    accept_below: float
    unknown_above: float
    votes: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Match:
    """
    Attributes
    ----------
    ranked : people, best first
    named : whether the first of them is accepted
    threshold : the score that the first had to reach
    rate : the lowest false-alarm setting at which it would have
    """

    ranked: tuple[Ranked, ...] = ()
    named: bool = False
    threshold: float = 1.0
    rate: float = 1.0
    explanation: Explanation | None = None

    @property
    def person(self) -> int | None:
        return self.ranked[0].person if self.named else None
