"""Pixels to names. Photos, video, the pages and the command line all decide here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from maskid.arrays import Image
from maskid.faces.face import Face
from maskid.faces.find import find_faces
from maskid.matching.descriptors import Describer, Descriptor
from maskid.matching.matcher import Matcher
from maskid.matching.results import Match
from maskid.models.pack import Pack
from maskid.parallel import map_ordered


@dataclass(frozen=True)
class Candidate:
    """An enrolled person and their score: a similarity, never a probability."""

    name: str
    score: float


@dataclass(frozen=True, eq=False)
class Identification:
    """One face. ``name`` is None if it is unknown; ``candidates`` are the five best people, best first."""

    name: str | None
    candidates: tuple[Candidate, ...]
    face: Face
    descriptor: Descriptor
    match: Match

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in the upright picture."""
        return self.face.xyxy

    @property
    def masked(self) -> bool:
        return self.face.masked

    def to_json(self) -> dict[str, object]:
        candidates = [{"name": one.name, "score": round(one.score, 4)} for one in self.candidates]
        return {"box": list(self.box), "name": self.name, "masked": self.masked, "candidates": candidates}


@dataclass(frozen=True)
class Identifier:
    """A gallery with its pack, method and false-alarm rate. Safe to share between threads."""

    describer: Describer
    matcher: Matcher
    names: dict[int, str]
    rate: float

    @property
    def pack(self) -> Pack:
        return self.describer.pack

    def describe(self, face: Face) -> Descriptor:
        """As much of a descriptor as this gallery needs. To store one, use `describer` instead."""
        return self.describer.describe(face.portrait, face.masked, only_against_bare=self.matcher.all_bare)

    def identify(self, rgb: Image) -> list[Identification]:
        """Every face in a picture, largest first."""
        faces = find_faces(self.pack.detector, rgb)
        descriptors = list(map_ordered(self.describe, faces))
        return self.name(faces, descriptors, [self.matcher.match(one, self.rate) for one in descriptors])

    def name(
        self, faces: Sequence[Face], descriptors: Sequence[Descriptor], matches: Sequence[Match]
    ) -> list[Identification]:
        """Put names to the matches of one frame. Where several claim a person, the best keeps the name."""
        claims = sorted(
            (match for match in matches if match.named), key=lambda m: m.threshold - m.ranked[0].score
        )
        winners = {match.person: match for match in reversed(claims)}
        results = []
        for face, descriptor, match in zip(faces, descriptors, matches, strict=True):
            if match.named and winners[match.person] is not match:
                match = replace(match, named=False, rate=1.0)
            candidates = tuple(Candidate(self.names[one.person], one.score) for one in match.ranked)
            name = candidates[0].name if match.named else None
            results.append(Identification(name, candidates, face, descriptor, match))
        return results
