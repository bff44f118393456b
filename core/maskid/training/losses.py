"""The two losses of the upper-lower network. Vectors are (n, d) and need not have unit length."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

SCALE, MARGIN = 64.0, 0.5


def cosine_distance(a: Tensor, b: Tensor) -> Tensor:
    """(n,) values from 0 (same direction) to 2."""
    return 1 - F.cosine_similarity(a, b)


def selective_teacher_loss(
    whole: Tensor,
    upper: Tensor,
    teacher_whole: Tensor,
    teacher_upper: Tensor,
    masked: Tensor,
    spill: float = 0.0,
    bare_weight: float = 1.0,
) -> Tensor:
    """Mean cosine distance to the teacher: of f_u where `masked` (n,) is true, and of f_u + f_l elsewhere.

    The defaults give the paper's loss. `spill` adds that share of the distance that was not selected, and
    `bare_weight` scales the loss of bare inputs.
    """
    of_whole, of_upper = cosine_distance(whole, teacher_whole), cosine_distance(upper, teacher_upper)
    return torch.where(
        masked, of_upper + spill * of_whole, bare_weight * (of_whole + spill * of_upper)
    ).mean()


def arcface_loss(
    vectors: Tensor, centres: Tensor, labels: Tensor, scale: float = SCALE, margin: float = MARGIN
) -> Tensor:
    """Cross-entropy of the cosines to (people, d) `centres`, with `margin` added to the right one's angle."""
    cosines = F.normalize(vectors) @ F.normalize(centres).T
    own = cosines.gather(1, labels[:, None]).clamp(-1 + 1e-6, 1 - 1e-6)
    # Past π the cosine would rise again and reward a worse angle, so there the margin is a constant.
    widened = torch.where(
        own > math.cos(math.pi - margin), (own.acos() + margin).cos(), own - margin * math.sin(margin)
    )
    return F.cross_entropy(scale * cosines.scatter(1, labels[:, None], widened), labels)
