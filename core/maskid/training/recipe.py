"""Every setting of a training run: the fine-tuning default, and the paper's own."""

import math
from dataclasses import dataclass, replace

from maskid.errors import require
from maskid.masks.templates import BUILTIN_NAMES


@dataclass(frozen=True)
class Architecture:
    """One of the paper's networks and its schedule. The rate falls tenfold after each of ``drops`` epochs."""

    name: str
    blocks: tuple[int, int, int, int]
    se_ir: bool
    dimensions: int
    batch: int
    epochs: int
    drops: tuple[int, ...]


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in (
        Architecture("uln", (2, 2, 2, 2), False, 128, 192, 24, (12, 18, 22)),
        Architecture("uln-m", (2, 2, 2, 2), False, 512, 192, 24, (12, 18, 22)),
        Architecture("uln-l", (3, 4, 14, 3), True, 512, 128, 20, (10, 15, 18)),
    )
}


@dataclass(frozen=True)
class Recipe:
    """The defaults fine-tune a pretrained recogniser. They were chosen on held-out CelebA and RMFRD people.

    Attributes
    ----------
    architecture : a key of `ARCHITECTURES` to train from scratch with SGD, or None to fine-tune with AdamW
    epochs, minutes : the schedule ends at whichever comes first
    teacher_weight : λ. Zero leaves the teacher loss out.
    recognition : whether the ArcFace loss counts
    selection : whether a masked input is judged by f_u. Without it, f_u + f_l is judged throughout.
    paper_loss : the teacher loss exactly as published, with the teacher's own f_u as the target for f_u
    templates : how many mask templates to use as they are (zero fills with black). None varies them all.
    augment : whether inputs are also mirrored, shifted, blurred, relit and covered
    """

    architecture: str | None = None
    epochs: float = 60
    minutes: float | None = None
    batch: int = 64
    rate: float = 1.2e-4
    teacher_weight: float = 150.0
    recognition: bool = True
    selection: bool = True
    paper_loss: bool = False
    templates: int | None = None
    masked_share: float = 0.6
    augment: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        most = len(BUILTIN_NAMES)
        require(
            (
                self.architecture in (None, *ARCHITECTURES),
                f"The architectures are {', '.join(ARCHITECTURES)}",
            ),
            (0 < self.epochs < math.inf, "The number of epochs must be above zero"),
            (self.minutes is None or 0 < self.minutes < math.inf, "The number of minutes must be above zero"),
            (2 <= self.batch <= 4096, "A batch holds from 2 to 4,096 faces"),
            (0 < self.rate <= 10, "The learning rate must be above 0 and at most 10"),
            (0 <= self.teacher_weight < math.inf, "λ must be zero or more"),
            (self.recognition or self.teacher_weight > 0, "Keep the teacher loss or the recognition loss"),
            (self.templates is None or 0 <= self.templates <= most, f"There are 0 to {most} templates"),
            (0 <= self.masked_share <= 1, "The masked share runs from 0 to 1"),
            (0 <= self.seed < 2**32, "The seed runs from 0 to 4,294,967,295"),
        )

    @classmethod
    def paper(cls, architecture: str | None = None) -> "Recipe":
        """The published loss; with an ``architecture``, also its network and schedule, from scratch."""
        recipe = cls(architecture, teacher_weight=0.5, paper_loss=True)
        if architecture is None:
            return recipe
        size = ARCHITECTURES[architecture]
        return replace(
            recipe,
            epochs=size.epochs,
            batch=size.batch,
            rate=0.1,
            templates=20,
            masked_share=0.5,
            augment=False,
        )

    def for_teacher(self) -> "Recipe":
        """Plain ArcFace on bare faces, which trains the teacher of a network built from scratch."""
        return replace(self, teacher_weight=0, recognition=True, masked_share=0)

    def rate_at(self, position: float) -> float:
        """The learning rate when a share ``position`` (0 to 1) of the schedule is done."""
        if self.architecture is None:
            return self.rate * min(1, (position + 0.001) / 0.05) * (1 - position)
        size = ARCHITECTURES[self.architecture]
        return self.rate / 10 ** sum(position >= drop / size.epochs for drop in size.drops)
