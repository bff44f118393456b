"""Networks that turn an aligned crop into a vector."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from maskid.arrays import Floats, Image, unit
from maskid.digests import sha256_of
from maskid.models.sessions import Session

CROP = 112


class Recogniser:
    """What every recogniser offers. Its methods may be called from several threads at once."""

    path: Path
    has_upper = False
    """True for an upper-lower network."""

    @cached_property
    def sha256(self) -> str:
        """What identifies the vectors it makes."""
        return sha256_of(self.path)

    def run(self, crops: Sequence[Image]) -> Floats:
        """Raw vectors (n, outputs, d) of aligned 112×112 crops: the embedding, then f_u if `has_upper`."""
        raise NotImplementedError

    def embed(self, crops: Sequence[Image]) -> Floats:
        """Unit embeddings, shape (n, d)."""
        return unit(self.run(crops)[:, 0])


class OnnxRecogniser(Recogniser):
    """A network in InsightFace's format."""

    def __init__(self, path: Path, session: Session) -> None:
        self.path, self._session = path, session
        (given,) = session.get_inputs()
        names = [output.name for output in session.get_outputs()]
        self.has_upper = "upper" in names
        self._outputs = ["embedding", "upper"] if self.has_upper else names[:1]
        self._input = given.name
        self._batch = 1 if given.shape[0] == 1 else 16
        self.mean, self.std = _input_scaling(path, session)

    def run(self, crops: Sequence[Image]) -> Floats:
        blob = np.stack(crops).transpose(0, 3, 1, 2).astype(np.float32, order="C")
        blob -= self.mean
        blob /= self.std
        batches = (blob[start : start + self._batch] for start in range(0, len(blob), self._batch))
        return np.concatenate(
            [np.stack(self._session.run(self._outputs, {self._input: batch}), axis=1) for batch in batches]
        )


def _input_scaling(path: Path, session: Session) -> tuple[float, float]:
    """Graphs converted from MXNet, SFace among them, scale their own input. InsightFace can tell."""
    with path.open("rb") as file:
        may_subtract = b"Sub" in file.read(4096)  # spares all other graphs InsightFace's slow import
    if not may_subtract or len(session.get_outputs()) > 1:
        return 127.5, 127.5
    from insightface.model_zoo.arcface_onnx import ArcFaceONNX

    network = ArcFaceONNX(str(path), session)
    return network.input_mean, network.input_std


def as_recogniser(path: Path, session: Session) -> Recogniser | None:
    """Wrap a network if it maps 112×112 crops to vectors."""
    inputs, shape = session.get_inputs(), session.get_outputs()[0].shape
    takes_crops = len(inputs) == 1 and list(inputs[0].shape[1:]) == [3, CROP, CROP]
    gives_vectors = len(shape) == 2 and not (isinstance(shape[1], int) and shape[1] < 64)
    return OnnxRecogniser(path, session) if takes_crops and gives_vectors else None
