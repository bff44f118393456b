"""The photos of people that maskid's dependencies install."""

import importlib.util
from pathlib import Path


def _installed(package: str, *parts: str) -> Path:
    spec = importlib.util.find_spec(package)  # finds it without the cost of importing it
    return Path(str(spec and spec.origin)).parent.joinpath(*parts)


def astronaut() -> Path:
    """NASA's public-domain portrait of Eileen Collins."""
    return _installed("skimage", "data", "astronaut.png")


def group() -> Path:
    """InsightFace's test photo of six people."""
    return _installed("insightface", "data", "images", "t1.jpg")
