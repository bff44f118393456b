"""Who is on each track, and which tracks are worth embedding again."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from maskid.faces.face import Face
from maskid.gallery.identifier import Identification, Identifier
from maskid.live.evidence import Evidence, Look, worth
from maskid.live.tracker import FIRST_LOOKS, Track

_JOLT = 0.85  # a likeness between frames that is no break, but is checked at once
_CHANGED, _MUCH_CHANGED = (
    0.88,
    0.75,
)  # likenesses to the last look under which another look may say something new
_SOON, _OPEN_SECONDS, _SETTLED_SECONDS = 0.2, 1.0, 2.0
_EAGER_LOOKS = 8


@dataclass(eq=False)
class Stay:
    """One person's time in view. A track holds several in turn if one person replaces another on it."""

    number: int
    evidence: Evidence
    looked: Track
    """The track as it was when last embedded."""
    began: float = field(default_factory=time.time)
    named: Identification | None = None
    """The last frame's result that bore a name."""
    compared: tuple[Face, bool] | None = None
    """The last detection that was weighed for embedding, and the outcome."""


@dataclass(frozen=True, eq=False)
class Seen:
    """A face in one frame, with the number of its stay and the ``best`` view of it so far."""

    stay: int
    identification: Identification
    best: Face


@dataclass(frozen=True, eq=False)
class Summary:
    """A whole stay: when it ``began`` by the clock, and its best face with the last name it was given."""

    stay: int
    began: float
    identification: Identification


class Namer:
    """The stays of one stream. Embedding is left to the caller, who may do it on another thread:

    take the tracks that are `due`, describe their ``detected`` faces, and give each look to `add`.
    """

    def __init__(self, identifier: Identifier) -> None:
        self.identifier = identifier
        self._stays: dict[int, Stay] = {}
        self._ended: list[Summary] = []
        self._numbers = count(1)

    def use(self, identifier: Identifier) -> None:
        """Carry on with a gallery that may have changed."""
        if not comparable(self.identifier, identifier):
            self.keep(())
        if identifier is not self.identifier:
            self.identifier = identifier
            for stay in self._stays.values():
                stay.evidence.decide(identifier)

    def due(self, tracks: Sequence[Track]) -> list[Track]:
        """The tracks whose embedding could change the answer, the most pressing first."""

        def turn(track: Track) -> tuple[bool, float]:
            stay = self.stay_on(track)
            return (True, stay.looked.detected_at) if stay else (False, track.number)

        return sorted(filter(self._is_due, tracks), key=turn)

    def _is_due(self, track: Track) -> bool:
        stay = self.stay_on(track)
        if stay is None:
            return True
        evidence, face = stay.evidence, track.detected
        waited = abs(track.detected_at - stay.looked.detected_at)
        if face is stay.looked.detected:
            return False
        if track.likeness < _JOLT or waited >= (_SETTLED_SECONDS if evidence.settled else _OPEN_SECONDS):
            return True
        if not evidence.match.named and evidence.count < FIRST_LOOKS:
            return True
        if waited < _SOON:
            return False
        if stay.compared is None or stay.compared[0] is not face:
            eager = not evidence.settled and (evidence.match.named or evidence.count < _EAGER_LOOKS)
            changed = stay.looked.patch.likeness(track.patch) < (_CHANGED if eager else _MUCH_CHANGED)
            better = not evidence.match.named and worth(face) > 1.2 * evidence.best.worth
            stay.compared = face, changed or better or face.masked != evidence.latest.face.masked
        return stay.compared[1]

    def add(self, track: Track, look: Look) -> None:
        """Pool a look with its track's or, if it shows someone else, begin a new stay."""
        stay = self._stays.get(track.number)
        if stay and stay.evidence.admits(self.identifier, look, track.breaks != stay.looked.breaks):
            stay.evidence.add(self.identifier, look)
            stay.looked = track
            return
        if stay:
            self._end(stay)
        self._stays[track.number] = Stay(next(self._numbers), Evidence(self.identifier, look), track)

    def stay_on(self, track: Track) -> Stay | None:
        """Whose track it is. None until it is embedded, and from a break until it is embedded again."""
        stay = self._stays.get(track.number)
        return stay if stay and stay.looked.breaks == track.breaks else None

    def keep(self, alive: Collection[int]) -> None:
        """End the stays on all other tracks."""
        for number in [number for number in self._stays if number not in alive]:
            self._end(self._stays.pop(number))

    def take_ended(self) -> list[Summary]:
        """The stays that have ended since the last call."""
        ended, self._ended = self._ended, []
        return ended

    def _end(self, stay: Stay) -> None:
        best = stay.evidence.best
        result = stay.named
        if result is None:
            match = replace(stay.evidence.match, named=False)
            (result,) = self.identifier.name([best.face], [best.descriptor], [match])
        self._ended.append(Summary(stay.number, stay.began, replace(result, face=best.face)))

    def name(self, faces: Sequence[tuple[Face, Stay]]) -> list[Seen]:
        """The faces of one frame, in their order, with one name to one face."""
        evidence = [stay.evidence for _, stay in faces]
        named = self.identifier.name(
            [face for face, _ in faces],
            [one.latest.descriptor for one in evidence],
            [one.match for one in evidence],
        )
        for (_, stay), one in zip(faces, named, strict=True):
            stay.named = one if one.name else stay.named
        return [
            Seen(stay.number, one, stay.evidence.best.face)
            for (_, stay), one in zip(faces, named, strict=True)
        ]


def look_at(identifier: Identifier, track: Track) -> Look:
    """Embed a track's last detection. This is the slow step."""
    return Look(track.detected, identifier.describe(track.detected), worth(track.detected))


def comparable(one: Identifier, other: Identifier) -> bool:
    """Whether the descriptors made for one serve the other."""
    return one.describer.space == other.describer.space and one.matcher.all_bare == other.matcher.all_bare
