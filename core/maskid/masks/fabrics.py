"""Flat cloth for the built-in templates: each function gives (SIZE, SIZE, 3) float32 RGB in 0..255."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

SIZE = 288
Colour = tuple[int, int, int]
Fabric = Callable[[Sequence[Colour], np.random.Generator], np.ndarray]


def noise(rng: np.random.Generator, columns: int, rows: int) -> np.ndarray:
    """Smooth (SIZE, SIZE) noise of about unit spread, with this many bumps across and down."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


def plain(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """The first colour all over."""
    return np.tile(np.array(colours[0], np.float32), (SIZE, SIZE, 1))


def heather(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Flecked jersey."""
    return plain(colours, rng) * (1 + 0.07 * noise(rng, 50, 200))[..., None]


def stripes(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Thin level stripes of the second colour."""
    cloth = plain(colours, rng)
    cloth[np.arange(SIZE) % 16 < 5] = colours[1]
    return cloth


def check(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Threads of each colour woven both ways: gingham from two colours, tartan from four."""
    sett = (
        [0] * 11 + [1] * 11
        if len(colours) == 2
        else [0] * 14 + [1] * 9 + [2] * 3 + [1] * 9 + [0] * 14 + [3] * 2
    )
    threads = np.array(colours, np.float32)[np.resize(sett, SIZE)]
    return (threads[:, None] + threads[None]) / 2


def camouflage(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Blotches of each later colour on the first."""
    cloth = plain(colours, rng)
    for colour in colours[1:]:
        cloth[noise(rng, 10, 16) + 0.35 * noise(rng, 30, 36) > 0.55] = colour
    return cloth


def leopard(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Spots of the second colour in broken rings of the third."""
    cloth, spots = plain(colours, rng), noise(rng, 30, 32)
    cloth[spots > 0.45] = colours[2]
    cloth[spots + 0.3 * noise(rng, 40, 40) > 1.05] = colours[1]
    return cloth


def dots(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Polka dots."""
    cloth = plain(colours, rng).astype(np.uint8)
    for x, y in _lattice(22).astype(int).tolist():
        cv2.circle(cloth, (x, y), 3, colours[1], -1, cv2.LINE_AA)
    return cloth.astype(np.float32)


def flowers(colours: Sequence[Colour], rng: np.random.Generator) -> np.ndarray:
    """Scattered flowers: ground, leaves, then the colours of petals."""
    cloth, places = plain(colours, rng).astype(np.uint8), _lattice(36)
    for centre in places + rng.uniform(-8, 8, places.shape):
        size, turn, petal = (
            rng.uniform(4, 8),
            rng.uniform(0, 360),
            colours[int(rng.integers(2, len(colours)))],
        )
        leaves = [(turn + angle, 2.2, colours[1]) for angle in (20, 170)]
        for angle, distance, colour in leaves + [(turn + 72 * i, 0.9, petal) for i in range(5)]:
            at = centre + distance * size * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
            cv2.ellipse(cloth, (at.tolist(), (1.7 * size, size), angle), colour, -1, cv2.LINE_AA)
        cv2.circle(cloth, centre.astype(int).tolist(), 2, (226, 184, 84), -1, cv2.LINE_AA)
    return cloth.astype(np.float32)


def _lattice(step: int) -> np.ndarray:
    """(n, 2) points over the cloth, every other row shifted by half a step."""
    row, column = np.mgrid[: SIZE // step + 2, : SIZE // step + 2].reshape(2, -1)
    return np.column_stack([column - row % 2 / 2, row * 0.9]) * step
