"""The baseline as a program: its arguments are PACK SIZE PATH..., where SIZE 0 is its default."""

import sys
import warnings
from pathlib import Path

import cv2
from insightface.app import FaceAnalysis


def load(pack: str, size: int) -> FaceAnalysis:
    warnings.simplefilter("ignore", FutureWarning)
    analysis = FaceAnalysis(pack, providers=["CPUExecutionProvider"])
    analysis.prepare(-1, det_size=(size, size) if size else None)
    return analysis


if __name__ == "__main__":
    analysis = load(sys.argv[1], int(sys.argv[2]))
    for given in map(Path, sys.argv[3:]):
        for path in sorted(given.rglob("*.jpg")) if given.is_dir() else [given]:
            print(len(analysis.get(cv2.imread(str(path)))))
