"""Fits the small network of `maskid.faces.mask_net`.

    python -m maskid.training.mask_net LFW RMFRD

It learns from the people at even places in each dataset's sorted order: LFW's bare faces, the same faces
in drawn masks and in masks cut from RMFRD, and (for masked or bare only) RMFRD's own faces.
"""

import contextlib
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from tqdm import trange

from maskid import config
from maskid.arrays import Floats, Image
from maskid.errors import InputError
from maskid.faces import align, mask_net
from maskid.faces.face import Face
from maskid.faces.find import find_faces, main_face
from maskid.faces.landmarks import load_landmarker
from maskid.masks.cutting import cut_template, suggest_outline
from maskid.masks.synthesis import wear
from maskid.masks.templates import builtin_templates
from maskid.media.folders import walk
from maskid.media.images import read_rgb
from maskid.models.catalogue import DEFAULT_PACK
from maskid.models.pack import Pack, load_pack
from maskid.parallel import map_ordered

SAMPLES, STEPS, BATCH = 90_000, 7_000, 128
Sample = tuple[Image, Floats, bool]
"""A picture, its five true points (NaN if unknown) and whether it is masked."""


def _fitting_faces(pack: Pack, dataset: Path) -> list[tuple[Image, Face]]:
    def load(path: Path) -> tuple[Image, Face | None]:
        rgb = read_rgb(path)
        return rgb, main_face(find_faces(pack.detector, rgb), rgb.shape)

    people = sorted(path for path in dataset.iterdir() if path.is_dir())[::2]
    return [
        (rgb, face) for rgb, face in map_ordered(load, (p for who in people for p in walk(who)[:4])) if face
    ]


def _degrade(view: Image, rng: np.random.Generator) -> Image:
    """What cameras and tight cropping do to a face."""
    pixels = view.astype(np.float32)
    if rng.random() < 0.1:
        pixels[:] = pixels.mean(2, keepdims=True)
    pixels = 255 * (pixels / 255) ** np.exp(rng.normal(0, 0.3)) * np.exp(rng.normal(-0.05, 0.2))
    pixels *= np.exp(rng.normal(0, 0.06, 3))
    if rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.6))
    if rng.random() < 0.15:  # a cap or a fringe
        pixels[: rng.integers(8, 23)] = rng.uniform(0, 255) * rng.uniform(0.7, 1, 3)
    if rng.random() < 0.3:
        top, left, right, bottom = rng.integers(1, (20, 20, 20, 14))
        pixels[:top] = pixels[-bottom:] = pixels[:, :left] = pixels[:, -right:] = 0
    return np.clip(pixels, 0, 255).astype(np.uint8)


def _misaligned(rgb: Image, points: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """The network's input for a face that the detector placed badly, and where its points then lie."""
    size = rng.choice([0.4, 1.0, 1.8])
    slip = cv2.getRotationMatrix2D((56, 60), rng.normal(0, 5 * size), np.exp(rng.normal(-0.03, 0.09) * size))
    slip[:, 2] = slip[:, 2] + rng.normal(0, 3.5 * size, 2)
    affine = align.similarity(points, align.transform(align.CROP_POINTS, slip) + align.MARGIN)
    view = mask_net.view_of(align.warp(rgb, affine, align.PORTRAIT))
    moved = align.transform(points, affine) - align.MARGIN
    if rng.random() < 0.5:
        view, moved = view[:, ::-1], moved[[1, 0, 2, 4, 3]] * (-1, 1) + (align.CROP - 1, 0)
    return _degrade(view, rng), (moved - align.CROP_POINTS).ravel() / mask_net.OFFSET_SCALE


def make_samples(pack: Pack, lfw: Path, rmfrd: Path) -> list[Sample]:
    bare, real, landmarker = _fitting_faces(pack, lfw), _fitting_faces(pack, rmfrd), load_landmarker()
    templates = list(builtin_templates()) * 3
    for rgb, face in real:
        if face.confidence > 0.72 and rgb.shape[1] > 100:
            with contextlib.suppress(InputError):
                templates.append(cut_template("real", rgb, suggest_outline(landmarker.on_photo(face))))
    landmarks = [landmarker.on_photo(face) for _, face in bare]

    def sample(seed: int) -> Sample:
        rng = np.random.default_rng(seed)
        if seed % 16 == 0:
            rgb, face = real[rng.integers(len(real))]
            return _misaligned(rgb, face.points, rng)[0], np.full(10, np.nan), True
        pick, masked = rng.integers(len(bare)), False
        rgb, face = bare[pick]
        if rng.random() < 0.6:
            colour = tuple(rng.integers(0, 256, 3)) if rng.random() < 0.25 else None
            template = templates[rng.integers(len(templates))]
            with contextlib.suppress(InputError):
                rgb = wear(rgb, landmarks[pick], template, colour=colour, height=rng.uniform(-1, 1))
                masked = True
        return *_misaligned(rgb, face.points, rng), masked

    return list(map_ordered(sample, range(SAMPLES)))


def fit(samples: list[Sample]) -> nn.Module:
    torch.manual_seed(0)
    layers: list[nn.Module] = []
    for given, made, stride in ((3, 16, 2), (16, 24, 2), (24, 32, 1), (32, 48, 2), (48, 48, 1), (48, 64, 2)):
        layers += [nn.Conv2d(given, made, 3, stride, 1, bias=False), nn.BatchNorm2d(made), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 16, 11))
    views, offsets, masked = (torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEPS, pct_start=0.1)
    for _ in trange(STEPS, mininterval=10):
        batch = torch.randint(len(views), (BATCH,))
        out, target = network(views[batch].permute(0, 3, 1, 2) / 127.5 - 1), offsets[batch].float()
        known = target[:, 0].isfinite()
        loss = nn.functional.binary_cross_entropy_with_logits(out[:, 0], masked[batch] * 0.98 + 0.01)
        loss = loss + 2 * nn.functional.smooth_l1_loss(out[known, 1:], target[known], beta=0.1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


if __name__ == "__main__":
    fitted = fit(make_samples(load_pack(config.models() or DEFAULT_PACK), *map(Path, sys.argv[1:3])))
    example = (torch.zeros(1, 3, mask_net.VIEW, mask_net.VIEW),)
    torch.onnx.export(fitted, example, mask_net.FILE, input_names=["view"], opset_version=17, dynamo=False)
