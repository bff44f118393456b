"""Training batches, with masks put on as they are drawn."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from maskid.arrays import Floats, Image, Ints
from maskid.masks.synthesis import UnusableLandmarks, wear, wear_random
from maskid.masks.templates import BLACK_FILL, Template, builtin_template, builtin_templates
from maskid.models.recognisers import CROP
from maskid.training.augment import DICE
from maskid.training.faces import FaceSet
from maskid.training.recipe import Recipe

_DYED_SHARE = 0.3
_PRINTED_SHARE = 0.4
_SLIP = np.array([[0.07, 0.02], [0.06, 0.07]])  # deviations of the linear map that a mask's outline slips by


class Batch(NamedTuple):
    """``crops`` (n, 112, 112, 3), their ``rows`` in the set, which are ``masked``, and `augment`'s dice."""

    crops: Tensor
    rows: Tensor
    masked: Tensor
    dice: Tensor

    def shards(self, count: int) -> list["Batch"]:
        return [Batch(*parts) for parts in zip(*(field.chunk(count) for field in self), strict=True)]


@dataclass(frozen=True, eq=False)
class Batches(Dataset[Batch]):
    """Each step's batch follows from the seed, so resumed runs and parallel loaders see the same faces."""

    faces: FaceSet
    recipe: Recipe

    @property
    def size(self) -> int:
        return min(self.recipe.batch, len(self.faces))

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, len(self.faces) // self.size)
        rows = _order(len(self.faces), self.recipe.seed, epoch)[place * self.size :][: self.size]
        faces, rng = self.faces[rows], np.random.default_rng([self.recipe.seed, step])
        bare = faces.crops()
        crops = bare.copy()
        masked = faces.worn | (rng.random(self.size) < self.recipe.masked_share)
        for index in np.flatnonzero(masked & ~faces.worn):
            with suppress(UnusableLandmarks):
                if self.recipe.templates is None:
                    crops[index] = wear_varied(bare[index], faces.landmarks[index], bare[index - 1], rng)
                else:
                    templates = first_templates(self.recipe.templates)
                    crops[index] = wear_random(bare[index], faces.landmarks[index], rng, templates)
        dice = rng.standard_normal((self.size, DICE), np.float32)
        return Batch(*map(torch.from_numpy, (crops, rows, masked, dice)))


@lru_cache(maxsize=1)
def _order(count: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch, count]).permutation(count)


@lru_cache
def first_templates(count: int) -> list[Template]:
    """``count`` built-in templates, spread over the kinds of mask; for none, the paper's black fill."""
    templates = builtin_templates()
    return [templates[i * len(templates) // count] for i in range(count)] or [builtin_template(BLACK_FILL)]


def wear_varied(crop: Image, landmarks: Floats, other: Image, rng: np.random.Generator) -> Image:
    """A mask that slips, and is sometimes dyed or printed with part of an ``other`` photo.

    A known template that follows the landmarks exactly shows the shape of the jaw under it. A network
    learns to read that, and then misreads real masks.
    """
    eyes = landmarks[36:48].mean(0)
    slipped = (landmarks - eyes) @ (np.eye(2) + rng.normal(0, _SLIP)) + eyes + rng.normal(0, 1.2, 2)
    templates = builtin_templates()
    template = templates[int(rng.integers(len(templates)))]
    if rng.random() < _PRINTED_SHARE:
        side = rng.uniform(0.3, 1) * CROP
        outline = template.outline * side / len(template.pixels) + rng.uniform(0, CROP - side, 2)
        template = Template("Printed", np.rot90(other, int(rng.integers(1, 4))).copy(), outline, template.cut)
    red, green, blue = rng.integers(0, 256, 3).tolist()
    colour = (red, green, blue) if rng.random() < _DYED_SHARE else None
    return wear(crop, slipped, template, colour=colour, height=rng.uniform(-0.9, 0.9))
