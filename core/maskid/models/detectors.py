"""Face detectors that run with onnxruntime. Choosing scales and turns is `maskid.faces.find`'s job."""

from functools import cached_property
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.models.sessions import Session, open_session
from maskid.parallel import WORKERS, cores_are_free

BOX, SCORE, POINTS = slice(0, 4), 4, slice(5, 15)
"""The columns of a detection: xyxy; confidence in 0..1; x, y of eyes, nose tip and mouth corners."""


class Detector(Protocol):
    path: Path

    def detect(self, rgb: Image, min_score: float) -> Floats:
        """Detections (n, 15) at the picture's own scale. One face may give several overlapping rows."""


def _blob(rgb: Image, fill: int) -> Floats:
    """(1, 3, h, w) floats, padded right and below to the networks' stride."""
    padded = cv2.copyMakeBorder(
        rgb, 0, -rgb.shape[0] % 32, 0, -rgb.shape[1] % 32, cv2.BORDER_CONSTANT, value=(fill,) * 3
    )
    return padded.transpose(2, 0, 1)[None].astype(np.float32, order="C")


def _cells(indices: Floats, columns: int) -> Floats:
    """The x, y of grid cells, shape (n, 2), from their row-major indices."""
    return np.stack([indices % columns, indices // columns], axis=1).astype(np.float32)


class _Network:
    """A fully convolutional network, run at any picture size, and on every core when that pays."""

    def __init__(self, path: Path, session: Session) -> None:
        self.path, self._input = path, session.get_inputs()[0].name
        self._graph = _with_free_size(path) if isinstance(session.get_inputs()[0].shape[2], int) else None
        self._session = open_session(path, self._graph) if self._graph else session
        self._large_pictures = 0

    @cached_property
    def _wide_session(self) -> Session:
        return open_session(self.path, self._graph, threads=min(WORKERS, 4))

    def _run(self, blob: Floats) -> list[Floats]:
        wide = blob[0, 0].size > 320 * 320 and cores_are_free()
        self._large_pictures += wide  # one picture does not repay loading a second session
        session = self._wide_session if wide and self._large_pictures > 1 else self._session
        return session.run(None, {self._input: blob})


def _with_free_size(path: Path) -> bytes:
    import onnx

    model = onnx.load(path)
    height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model.SerializeToString()


class Scrfd(_Network):
    """InsightFace's SCRFD (Guo et al., 2021).

    InsightFace's own wrapper enlarges every picture to fixed sizes and takes over a second to import.
    """

    def __init__(self, path: Path, session: Session) -> None:
        super().__init__(path, session)
        levels = len(session.get_outputs()) // 3
        self._strides = [8 * 2**level for level in range(levels)]
        self._anchors = 2 if levels == 3 else 1

    def detect(self, rgb: Image, min_score: float) -> Floats:
        blob = _blob(rgb, 0)
        blob -= 127.5
        blob *= 1 / 128
        outputs = self._run(blob)
        rows = [np.empty((0, 15), np.float32)]
        for level, stride in enumerate(self._strides):
            scores, sides, points = outputs[level :: len(self._strides)]
            kept = np.flatnonzero(scores >= min_score)
            if kept.size:
                cells = _cells(kept // self._anchors, -(-blob.shape[3] // stride))
                row = np.empty((kept.size, 15), np.float32)
                row[:, BOX] = (np.tile(cells, 2) + sides.reshape(-1, 4)[kept] * (-1, -1, 1, 1)) * stride
                row[:, SCORE] = scores.ravel()[kept]
                row[:, POINTS] = (np.tile(cells, 5) + points.reshape(-1, 10)[kept]) * stride
                rows.append(row)
        return np.concatenate(rows)


class YuNet(_Network):
    """OpenCV Zoo's YuNet (Wu, Peng and Yu, 2023)."""

    def detect(self, rgb: Image, min_score: float) -> Floats:
        blob = _blob(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), 0)
        outputs = self._run(blob)
        rows = []
        for level, stride in enumerate((8, 16, 32)):
            is_face, is_object, boxes, points = (output[0] for output in outputs[level::3])
            scores = (
                is_face * is_object
            ).ravel()  # the square of its makers' score, which sits nearer SCRFD's
            kept = np.flatnonzero(scores >= min_score)
            cells = _cells(kept, blob.shape[3] // stride)
            centres, halves = (cells + boxes[kept, :2]) * stride, np.exp(boxes[kept, 2:]) * stride / 2
            landmarks = (np.tile(cells, 5) + points[kept]) * stride
            rows.append(np.hstack([centres - halves, centres + halves, scores[kept, None], landmarks]))
        return np.concatenate(rows)


def as_detector(path: Path, session: Session) -> Detector | None:
    """Wrap a network if its outputs are those of a detector with five landmarks."""
    names = [output.name for output in session.get_outputs()]
    if "kps_8" in names and "obj_8" in names:
        return YuNet(path, session)
    return Scrfd(path, session) if len(names) in (9, 15) else None
