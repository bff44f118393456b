"""What a trained pack says about its training, in ``training.json``."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from maskid.errors import ModelError
from maskid.training.recipe import Recipe

RECORD_FILE = "training.json"
FALSE_ACCEPTS = 0.001
_CHANCE = 0.2  # over the root of the number of people: a gain that luck seldom gives
_MOST_LOSS = 0.03


@dataclass(frozen=True)
class Accepts:
    """Same-person pairs accepted at `FALSE_ACCEPTS` (0 to 1), with both faces ``bare`` and one ``masked``."""

    bare: float
    masked: float


@dataclass(frozen=True)
class Point:
    """A point on the curves of a ``stage``, "teacher" or "student". Losses are means since the last point."""

    stage: str
    samples: int
    recognition_loss: float
    teacher_loss: float
    held_out: Accepts | None = None


@dataclass(frozen=True)
class Record:
    """
    Attributes
    ----------
    teacher : the teacher pack's name
    teacher_source : what `load_pack` takes to load it; None if it was trained too, and lies in ``teacher/``
    teacher_scores, student_scores : on the held-out people, by method
    notes : what the user should know about the data, such as photos left out
    """

    teacher: str
    teacher_source: str | None
    dataset: str
    people: int
    photos: int
    held_out_people: int
    device: str
    seconds: float
    recipe: Recipe
    history: tuple[Point, ...]
    teacher_scores: dict[str, Accepts]
    student_scores: dict[str, Accepts]
    notes: tuple[str, ...] = ()

    @property
    def samples(self) -> int:
        """How many faces the student saw."""
        return self.history[-1].samples

    @property
    def better(self) -> bool:
        """Whether the default method clearly gains across a mask, and loses little on bare faces."""
        teacher, student = self.teacher_scores["default"], self.student_scores["default"]
        gained = student.masked - teacher.masked >= _CHANCE / self.held_out_people**0.5
        return gained and teacher.bare - student.bare <= _MOST_LOSS

    @property
    def verdict(self) -> str:
        teacher, student = self.teacher_scores["default"], self.student_scores["default"]
        figures = (
            f"On {self.held_out_people} people held out of training it accepts {student.masked:.1%} of "
            f"masked pairs (the teacher {teacher.masked:.1%}) and {student.bare:.1%} of bare pairs "
            f"(the teacher {teacher.bare:.1%})."
        )
        if self.better:
            return f"The student is better than its teacher across a mask. {figures}"
        return f"The student is no better than its teacher. {figures} Train longer, or on more people."

    def teacher_pack(self, folder: Path) -> str:
        """What `load_pack` takes to load the teacher of the pack in ``folder``."""
        return self.teacher_source or str(folder / "teacher")

    def write(self, folder: Path) -> None:
        fields = asdict(self) | {"better": self.better, "verdict": self.verdict}
        (folder / RECORD_FILE).write_text(json.dumps(fields, indent=1) + "\n")


def point_from(fields: dict) -> Point:
    """The inverse of `asdict`."""
    return replace(Point(**fields), held_out=fields["held_out"] and Accepts(**fields["held_out"]))


def read_record(folder: Path) -> Record | None:
    """The record of the pack in ``folder``, or None if `maskid train` did not make it."""
    path = folder / RECORD_FILE
    if not path.is_file():
        return None
    try:
        fields = json.loads(path.read_bytes())
        for derived in ("better", "verdict"):
            del fields[derived]
        for side in ("teacher_scores", "student_scores"):
            fields[side] = {method: Accepts(**scores) for method, scores in fields[side].items()}
        fields["history"] = tuple(map(point_from, fields["history"]))
        return Record(**fields | {"recipe": Recipe(**fields["recipe"]), "notes": tuple(fields["notes"])})
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ModelError(
            f"{path} is damaged, so the pack's training cannot be shown. The pack still works."
        ) from None
