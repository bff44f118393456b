"""What a run is given, and what it finds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from maskid.errors import require
from maskid.matching.calibration import DEFAULT_RATE, check_rate
from maskid.matching.methods import METHODS, Voting, method_named

BARE, MASKED = "bare", "masked"
PROTOCOLS = {
    "split": "Most of each person's bare photos are enrolled; the rest are sought in a synthetic mask",
    "real": "Bare photos are enrolled, and photos in real masks are sought",
    "open": "Some people are left out of the gallery, and must come out as Unknown",
    "folders": "The dataset's own gallery, probe and unknown sets",
    "pairs": "Two photos at a time: the same person or not?",
}
PAIR_MASKS = ("neither", "one", "both")


@dataclass(frozen=True)
class Source:
    """Where a dataset lies. A pairs or labels file inside ``folder`` is found without being named."""

    folder: str
    pairs: str | None = None
    labels: str | None = None
    distractors: str | None = None

    @classmethod
    def of(cls, *paths: str | Path | None) -> "Source":
        """With absolute paths, so that a run can be resumed from anywhere."""
        folder, *files = (str(Path(path).expanduser().resolve()) if path else None for path in paths)
        return cls(folder or "", *files)


@dataclass(frozen=True)
class RunSettings:
    """
    Attributes
    ----------
    protocol : one of `PROTOCOLS`; None takes the one that suits the dataset
    models : a pack's name or folder; None takes the one in use
    aligned : the photos are aligned square crops, so detection is skipped
    pair_masks : how many faces of a pair get a synthetic mask
    probe_share, stranger_share : of each person's photos, and of the people
    gallery_photos : the most that are enrolled of one person
    false_alarm_rate : None is the default rate, and for methods that vote the published Da and Dn alone
    """

    protocol: str | None = None
    methods: tuple[str, ...] = ("default",)
    models: str | None = None
    seed: int = 0
    aligned: bool = False
    pair_masks: str = "neither"
    probe_share: float = 0.15
    stranger_share: float = 0.3
    gallery_photos: int | None = None
    false_alarm_rate: float | None = None
    voting: Voting = field(default_factory=Voting)

    def __post_init__(self) -> None:
        names = tuple(dict.fromkeys(method_named(name).name for name in self.methods))
        object.__setattr__(self, "methods", names)
        if self.false_alarm_rate is not None:
            check_rate(self.false_alarm_rate)
        require(
            (names, "Choose at least one method"),
            (self.protocol in (None, *PROTOCOLS), f"The protocol is one of {', '.join(PROTOCOLS)}"),
            (self.pair_masks in PAIR_MASKS, f"The masked faces of a pair are {', '.join(PAIR_MASKS)}"),
            (0 <= self.seed < 2**32, "The seed is a whole number from 0 to 4,294,967,295"),
            (0 < self.probe_share < 1, "The probes' share is a fraction between 0 and 1"),
            (0 < self.stranger_share < 1, "The strangers' share is a fraction between 0 and 1"),
            (self.gallery_photos is None or self.gallery_photos > 0, "At least one photo is enrolled"),
        )

    def rate_for(self, method: str) -> float | None:
        return self.false_alarm_rate or (None if METHODS[method].texture else DEFAULT_RATE)

    @classmethod
    def from_json(cls, text: str) -> "RunSettings":
        saved = json.loads(text)
        return cls(**saved | {"voting": Voting(**saved["voting"])})


class Sample(NamedTuple):
    """A photo and the part that it plays. Runs hold up to millions, hence a tuple.

    Attributes
    ----------
    path : below the dataset's folder, with forward slashes
    digest : the start of the file's SHA-256, as the gallery has it; empty if it is missing
    role : gallery, distractor, probe, stranger or pair; empty until a protocol decides
    mask : `BARE`, `MASKED` or a kind of mask; empty if unknown
    template : the synthetic mask that it is given, if any
    problem : why it has no descriptor
    note : anything else that was unusual
    """

    path: str
    person: str
    digest: str = ""
    role: str = ""
    mask: str = ""
    template: str = ""
    problem: str = ""
    note: str = ""

    @property
    def masked(self) -> bool:
        return self.mask not in (BARE, "")


class Pair(NamedTuple):
    """Two samples, by their places in a list."""

    first: int
    second: int
    same: bool


class Trial(NamedTuple):
    """One search or one pair. Samples are given by number; a score is None where none could be had.

    Attributes
    ----------
    genuine : the probe's person is enrolled, or the pair shows one person
    own : the right person's most similar photo; in a genuine pair, the second photo
    rival : the best wrong person's most similar photo; in any other pair, the second photo
    rank : the right person's place, from 1; None beyond the depth searched, and for pairs
    accepted : the first candidate was named, or the pair was called the same
    """

    probe: int
    genuine: bool
    own: int | None = None
    own_score: float | None = None
    rival: int | None = None
    rival_score: float | None = None
    rank: int | None = None
    threshold: float | None = None
    accepted: bool = False

    @property
    def _own_leads(self) -> bool:
        return self.rank == 1 or self.rival is None

    @property
    def best(self) -> int | None:
        """The first candidate's photo, or the pair's second."""
        return self.own if self._own_leads else self.rival

    @property
    def score(self) -> float | None:
        """The first candidate's score, or the pair's. None if a face was not found."""
        return self.own_score if self._own_leads else self.rival_score

    @property
    def outcome(self) -> str:
        """right, wrong person, missed (the right one was not accepted) or no face."""
        if self.score is None:
            return "no face"
        if self.accepted:
            return "right" if self._own_leads else "wrong person"
        return "missed" if self.genuine else "right"


@dataclass(frozen=True)
class Figure:
    """A rate, with its 95% interval. ``few`` marks a point of the ROC that rests on few false accepts."""

    value: float
    low: float
    high: float
    few: bool = False


@dataclass(frozen=True)
class Slice:
    trials: int
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Result:
    """What one method scored.

    Attributes
    ----------
    slices : "all", then by mask
    milliseconds : the mean time of each stage, for a photo or a trial
    calibration : as JSON; None if there were too few people
    sweep : (distance, K, closed-set F1), once it has been asked for
    """

    slices: dict[str, Slice]
    milliseconds: dict[str, float]
    vector_space: str
    calibration: str | None
    sweep: tuple[tuple[str, int, float], ...] = ()

    @property
    def figures(self) -> dict[str, Figure]:
        return self.slices["all"].figures

    @property
    def metrics(self) -> dict[str, float]:
        return {name: figure.value for name, figure in self.figures.items()}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Result":
        saved = json.loads(text)
        slices = {
            name: Slice(part["trials"], {key: Figure(**figure) for key, figure in part["figures"].items()})
            for name, part in saved["slices"].items()
        }
        return cls(**saved | {"slices": slices, "sweep": tuple(map(tuple, saved["sweep"]))})
