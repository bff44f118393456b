"""What the frames of one person's stay say about who they are.

A stranger who is tried in every frame is named sooner or later. So the false-alarm rate is a budget for the
whole stay: most goes to the mean score of the best few looks, which settles as they accumulate, and the rest
to single looks, in shares that shrink quickly enough to have a finite sum.
"""

from dataclasses import dataclass, replace

import numpy as np

from maskid.faces.face import Face
from maskid.faces.quality import quality
from maskid.gallery.identifier import Identifier
from maskid.matching.descriptors import Descriptor
from maskid.matching.results import Match

_POOLED = 8  # looks of a bare face, and as many of a masked one
_POOL_SHARE, _LOOK_SHARE = 0.4, 0.05  # of the false-alarm rate
_HOLD, _MAX_HOLD = 20, 0.3  # how much laxer the rate is for keeping a name than for earning it
# Likenesses of two looks, from 0 for strangers to 1 for equal vectors. The less else vouches for a face, the
# more of it is asked.
_ALIKE, _CLOSE, _VERY_CLOSE, _BEYOND_DOUBT = 0.3, 0.4, 0.5, 0.75
_FULL_SIZE = 80  # pixels across a face that shows the recogniser all it can use


def worth(face: Face) -> float:
    """A weight in 0..1 that favours sharp, frontal and large faces."""
    return max(quality(face) * min(float(face.box[2] - face.box[0]) / _FULL_SIZE, 1.0), 1e-3)


@dataclass(frozen=True, eq=False)
class Look:
    """One embedded frame of a face, and its `worth`."""

    face: Face
    descriptor: Descriptor
    worth: float


class Evidence:
    """The looks at one person, and the ``match`` that they support. Its size is bounded."""

    def __init__(self, identifier: Identifier, look: Look) -> None:
        self.count, self.match, self.best, self.latest = 0, Match(), look, look
        self.settled = False
        """Whether there is a name, and the latest look is much like the one that vouched for it."""
        self._pools: dict[bool, list[Look]] = {False: [], True: []}
        self._witnesses: dict[bool, Look] = {}  # the look, bare and masked, that vouched for the name
        self.add(identifier, look)

    def add(self, identifier: Identifier, look: Look) -> None:
        pool = self._pools[look.descriptor.masked]
        pool[:] = sorted([*pool, look], key=lambda one: -one.worth)[:_POOLED]
        self.count, self.latest = self.count + 1, look
        self.best = max(self.best, look, key=lambda one: one.worth)
        self.decide(identifier)

    def decide(self, identifier: Identifier) -> None:
        """Match afresh, as is needed after a change to the gallery."""
        match, rate, held = identifier.matcher.match, identifier.rate, self.match.person
        latest, masked = self.latest, self.latest.descriptor.masked
        pools = [_pooled(self._pools[state]) for state in (masked, not masked) if self._pools[state]]
        trials = [(pool, _POOL_SHARE * rate / len(pools)) for pool in pools]
        if self.count > 1:
            trials.append((latest.descriptor, _LOOK_SHARE * rate / self.count**2))
        matches = [match(*trial) for trial in trials]
        named = [
            one
            for one in matches
            if one.named and (one.person == held or _supports(identifier, latest, one.person))
        ]
        if not named and held is not None:
            named = [one for pool in pools if (one := match(pool, _lax(rate))).person == held]
        self.match = named[0] if named else replace(matches[0], named=False)
        if self.match.person != held:
            self._witnesses = {}
        witness = self._witnesses.get(masked)
        is_clearer = witness is None or latest.worth > 1.2 * witness.worth
        if self.match.named and is_clearer and _supports(identifier, latest, self.match.person):
            self._witnesses[masked] = witness = latest
        self.settled = witness is not None and _likeness(identifier, latest, witness) >= _BEYOND_DOUBT

    def admits(self, identifier: Identifier, look: Look, after_break: bool) -> bool:
        """Whether a look shows the same person. ``after_break``, the pictures cannot vouch for it."""
        if not after_break and not self.match.named:
            return True  # there is no name to pass on, and a new stay would give a stranger a fresh budget
        own = identifier.matcher.match(look.descriptor, identifier.rate)
        if own.named and self.match.named:
            return own.person == self.match.person
        # A pool would follow one face that fades into another; a witness stays what it was.
        known = list(self._witnesses.values()) or [*self._pools[False], *self._pools[True]]
        likeness = max(_likeness(identifier, look, other) for other in known)
        mask_changed = all(other.descriptor.masked != look.descriptor.masked for other in known)
        if self.match.named and not _supports(identifier, look, self.match.person):
            return likeness >= (_CLOSE if not after_break else _VERY_CLOSE if mask_changed else _BEYOND_DOUBT)
        if not after_break or not (own.named or self.match.named):
            return likeness >= _ALIKE
        return likeness >= (_CLOSE if mask_changed else _VERY_CLOSE)


def _supports(identifier: Identifier, look: Look, person: int | None) -> bool:
    """Whether a look alone would be enough to keep a person's name."""
    return identifier.matcher.match(look.descriptor, _lax(identifier.rate)).person == person


def _lax(rate: float) -> float:
    return min(_HOLD * rate, _MAX_HOLD)


def _pooled(looks: list[Look]) -> Descriptor:
    """The weighted mean, left short of unit length so that it scores the mean of the looks' scores.

    Scaled back to length one, it would score higher against everyone than the thresholds allow for.
    """
    weights = np.array([look.worth**2 for look in looks], np.float32)
    vectors = np.tensordot(weights / weights.sum(), np.stack([look.descriptor.vectors for look in looks]), 1)
    return replace(looks[0].descriptor, vectors=vectors)


def _likeness(identifier: Identifier, one: Look, other: Look) -> float:
    """The cosine of two looks, on a scale from what strangers score to 1. It is alike for every pack."""
    a, b = one.descriptor, other.descriptor
    spread = identifier.matcher.calibration.between(a.masked, b.masked)
    chance = min(spread.mean + 3 * max(spread.sd - 0.09, 0), 0.8)  # a weak network needs a higher cosine
    return (a.cosine(b) - chance) / (1 - chance)
