"""Who is named and who is not, on real masks: ``python -m benchmarks.accuracy [PACK...]``.

Everything is at its default setting. A photo with no face found counts as a failure, except among strangers,
where it would flatter the rate and is left out.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks import insightface_photos, research
from maskid.faces.face import Face
from maskid.matching.descriptors import Descriptor
from maskid.matching.index import Entry
from maskid.matching.matcher import Matcher, make_matcher
from maskid.matching.methods import METHODS
from maskid.matching.reference import reference_calibration
from maskid.matching.results import Match
from maskid.models.pack import load_pack
from maskid.parallel import map_ordered

Row = tuple[str, str]


class Bench:
    """One pack and method, with each photo described once."""

    def __init__(self, source: str | Path, method: str = "default") -> None:
        self.method = METHODS[method]
        self.describer = self.method.describer(load_pack(source))
        self.calibration = reference_calibration(self.describer)
        self._described: dict[Path, Descriptor | None] = {}
        self._numbers: dict[Path, int] = {}

    def person(self, path: Path) -> int:
        return self._numbers.setdefault(path.parent, len(self._numbers))

    def described(self, paths: Sequence[Path]) -> dict[Path, Descriptor]:
        """The descriptors of those photos that have a face."""
        faces = research.main_faces(
            self.describer.pack, [path for path in paths if path not in self._described]
        )
        self._described |= dict(zip(faces, map_ordered(self._describe, faces.values()), strict=True))
        return {path: descriptor for path in paths if (descriptor := self._described[path])}

    def _describe(self, face: Face | None) -> Descriptor | None:
        return self.describer.describe(face.portrait, face.masked) if face else None

    def gallery(self, paths: Sequence[Path]) -> Matcher:
        matcher = make_matcher(self.method, self.calibration)
        described = self.described(paths).items()
        matcher.add([Entry(n, self.person(path), one) for n, (path, one) in enumerate(described)])
        return matcher

    def matches(self, gallery: Matcher, paths: Sequence[Path]) -> list[tuple[int, Match]]:
        """Each photo's true person, and what the gallery makes of it."""
        return [(self.person(path), gallery.match(one)) for path, one in self.described(paths).items()]

    def named(self, gallery: Matcher, strangers: Sequence[Path]) -> float:
        return float(np.mean([match.named for _, match in self.matches(gallery, strangers)]))


def mfr2_split() -> tuple[list[Path], list[Path]]:
    """The first bare photo of each person, and all the masked photos."""
    labels = research.mfr2()
    first = {path.parent: path for path in sorted(labels, reverse=True) if not labels[path]}
    return sorted(first.values()), [path for path in labels if labels[path]]


def mfr2_rows(bench: Bench) -> Iterator[Row]:
    (enrolled, probes), labels = mfr2_split(), research.mfr2()
    matches = bench.matches(bench.gallery(enrolled), probes)
    yield (
        f"MFR2, {len(probes)} real masks: ranked first",
        str(sum(m.ranked[0].person == p for p, m in matches)),
    )
    yield "… named rightly", str(sum(m.person == p for p, m in matches))
    yield "… misnamed", str(sum(m.named and m.person != p for p, m in matches))
    found = bench.described(list(labels))
    yield f"MFR2, {len(labels)} photos: face found", str(len(found))
    yield "… masked or bare right", str(sum(one.masked == labels[path] for path, one in found.items()))


def crowd_rows(bench: Bench) -> Iterator[Row]:
    enrolled, probes = mfr2_split()
    matches = bench.matches(
        bench.gallery(enrolled + [photos[0] for photos in research.people("lfw")[:4000]]), probes
    )
    right = np.array([m.ranked[0].score if m.ranked[0].person == p else -np.inf for p, m in matches])
    wrong = [next(one.score for one in m.ranked if one.person != p) for p, m in matches]
    yield "Real masks among 4,000 more people: ranked first", f"{np.isfinite(right).sum() / len(probes):.1%}"
    named = (right > np.quantile(wrong, 0.95)).sum() / len(probes)
    yield "… named, at the score that 5% of best wrong candidates exceed", f"{named:.1%}"
    yield "… named at the default setting", f"{sum(m.person == p for p, m in matches) / len(probes):.1%}"


def stranger_rows(bench: Bench) -> Iterator[Row]:
    enrolled = mfr2_split()[0]
    crowd = [photos[0] for photos in research.people("lfw", research.FITTING)[:2000]]
    lfw = [photos[0] for photos in research.people("lfw", research.REPORTING)]
    rmfrd = [path for photos in research.people("rmfrd", research.REPORTING) for path in photos]
    for label, gallery in (
        ("MFR2's 53", bench.gallery(enrolled)),
        ("2,053", bench.gallery(enrolled + crowd)),
    ):
        rates = f"{bench.named(gallery, lfw):.1%}; {bench.named(gallery, rmfrd):.1%}"
        yield f"Strangers named with {label} enrolled: LFW; RMFRD", rates


def rmfrd_rows(bench: Bench, draws: int = 100) -> Iterator[Row]:
    people, rng = research.people("rmfrd", research.REPORTING), np.random.default_rng(0)
    bench.described([path for photos in people for path in photos])

    def draw(size: int) -> tuple[list[Path], list[Path], list[Path]]:
        """One photo each of some people; their other photos; and everyone else's."""
        order = [people[n] for n in rng.permutation(len(people))]
        picks = [photos[rng.integers(len(photos))] for photos in order[:size]]
        others = [path for photos in order[:size] for path in photos if path not in picks]
        return picks, others, [path for photos in order[size:] for path in photos]

    for size in (1, 2, 10, 90):
        rates = [
            bench.named(bench.gallery(picks), strangers) for picks, _, strangers in map(draw, [size] * draws)
        ]
        yield f"RMFRD strangers named with {size} of their kind enrolled", f"{np.mean(rates):.1%}"
    first = [
        sum(m.ranked[0].person == p for p, m in bench.matches(bench.gallery(picks), others)) / len(others)
        for picks, others, _ in map(draw, [len(people)] * (draws // 2))
    ]
    yield "RMFRD, one masked photo each: ranked first", f"{np.mean(first):.1%}"


def insightface_first(pack: str, draws: int = 50) -> float:
    """The last row for InsightFace's own detection and alignment, at the size that suits RMFRD's crops."""
    analysis, rng = insightface_photos.load(pack, 160), np.random.default_rng(0)
    people = research.people("rmfrd", research.REPORTING)
    faces = [analysis.get(cv2.imread(str(path)), max_num=1) for photos in people for path in photos]
    vectors = np.stack([found[0].normed_embedding if found else np.zeros(512) for found in faces])
    sizes = np.array([len(photos) for photos in people])
    owners, shares = np.repeat(np.arange(len(people)), sizes), []
    for _ in range(draws):
        picks = np.cumsum(sizes) - sizes + rng.integers(sizes)
        right = ((vectors @ vectors[picks].T).argmax(axis=1) == owners) & vectors.any(axis=1)
        shares.append(np.delete(right, picks).mean())
    return float(np.mean(shares))


def main() -> None:
    packs = sys.argv[1:] or [str(research.pack_folder(name)) for name in ("edgeface_xs", "edgeface_xxs")]
    columns = {}
    for source, method in [*((source, "default") for source in packs), (packs[0], "arcface")]:
        bench = Bench(source, method)
        tables = (mfr2_rows, crowd_rows, stranger_rows, rmfrd_rows)
        columns[f"{Path(source).name}, `{method}`"] = dict(row for rows in tables for row in rows(bench))
    print(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for label in next(iter(columns.values())):
        print(f"| {label} | {' | '.join(column[label] for column in columns.values())} |")
    print(f"\nInsightFace itself ranks {insightface_first(packs[0]):.1%} of RMFRD first.")


if __name__ == "__main__":
    main()
