"""What cameras, detectors and the default method do to a crop, on whole batches."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from maskid.matching.descriptors import covered
from maskid.models.recognisers import CROP

DICE = 12
_JITTER = 0.032  # the deviation of scale, of angle in radians, and of shift in half crops
_DEGRADED_SHARE = 0.3
_COVERED_SHARE = 0.25  # of the masked inputs


def to_input(crops: Tensor) -> Tensor:
    """(n, 112, 112, 3) uint8 RGB as the (n, 3, 112, 112) floats in -1..1 that a recogniser takes."""
    return crops.permute(0, 3, 1, 2).float() / 127.5 - 1


def augment(x: Tensor, masked: Tensor, dice: Tensor) -> Tensor:
    """Mirror, misalign, blur and relight inputs, and `cover` some that are ``masked`` (n,).

    ``dice`` (n, `DICE`) are standard normal. Masked faces are misaligned twice as far: the detector has to
    guess three of their five points.
    """
    hide, *chances = (0.5 + 0.5 * torch.erf(dice[:, 5:] / 2**0.5)).T[..., None, None, None]
    x = _degrade(_jitter(x, dice[:, :4].T * (0.5 + 0.5 * masked) * _JITTER, dice[:, 4].sign()), chances)
    return torch.where(masked.view(-1, 1, 1, 1) & (hide < _COVERED_SHARE), cover(x), x)


def cover(x: Tensor) -> Tensor:
    """The default method's `covered` view of inputs."""
    dark, light = _covered_extremes(x.device)
    return torch.lerp(dark, light, (x + 1) / 2)


@cache
def _covered_extremes(device: torch.device) -> Tensor:
    crops = np.stack([covered(np.full((CROP, CROP, 3), level, np.uint8)) for level in (0, 255)])
    return to_input(torch.from_numpy(crops).to(device))


def _jitter(x: Tensor, offsets: Tensor, mirror: Tensor) -> Tensor:
    scale, angle, dx, dy = offsets
    cos, sin = (1 + scale) * angle.cos(), (1 + scale) * angle.sin()
    matrices = torch.stack([mirror * cos, -sin, dx, mirror * sin, cos, dy], 1).view(-1, 2, 3)
    grid = F.affine_grid(matrices, list(x.shape), align_corners=False)
    return F.grid_sample(x, grid.clamp(1 / CROP - 1, 1 - 1 / CROP), align_corners=False)


def _degrade(x: Tensor, chances: list[Tensor]) -> Tensor:
    blur, light = (chance < _DEGRADED_SHARE for chance in chances[:2])
    amount, gain, lift, fade = chances[2:]
    small = F.avg_pool2d(x, 3, 2, 1, count_include_pad=False)
    soft = F.interpolate(small, x.shape[2:], mode="bilinear", align_corners=True)
    x = torch.lerp(x, soft, blur * amount)
    x = torch.lerp(x, x.mean(1, keepdim=True), light * fade * 0.6)
    return (x * (1 + light * (gain * 0.5 - 0.35)) + light * (lift * 0.4 - 0.2)).clamp(-1, 1)
