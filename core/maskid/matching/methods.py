"""The table of methods, and their parameters."""

from dataclasses import dataclass

from maskid.errors import InputError, require
from maskid.matching.descriptors import Describer, Views
from maskid.models.pack import Pack
from maskid.progress import Progress, silent

DISTANCES = {"inner": "1 − a·b", "cosine": "Cosine", "euclidean": "Euclidean"}


@dataclass(frozen=True)
class Method:
    """``pooled`` methods compare with a person's mean; the others with each photo, as the papers do."""

    name: str
    summary: str
    views: Views = "plain"
    pooled: bool = False
    use_dlib: bool = False
    texture: str | None = None

    def describer(self, pack: Pack, progress: Progress = silent) -> Describer:
        return Describer(pack, self.views, self.use_dlib, self.texture is not None, progress)


METHODS = {
    method.name: method
    for method in (
        Method(
            "default", "The face as it is and with its lower half covered; the most accurate", "covered", True
        ),
        Method("arcface", "The plain embedding and the nearest photo, as InsightFace does it"),
        Method(
            "cnn-lbp", "Vu et al.: nearest photos, then a vote on the eyebrows' LBP texture", texture="lbp"
        ),
        Method("cnn-gabor1", "Vu et al.'s vote with one Gabor kernel", texture="gabor1"),
        Method("cnn-gabor80", "Vu et al.'s vote with 80 Gabor kernels", texture="gabor80"),
        Method("dlib", "dlib's 128-d embedding and the nearest photo", use_dlib=True),
        Method("dlib-lbp", "dlib's embedding with the LBP vote", use_dlib=True, texture="lbp"),
        Method("uln", "Lu and Zhuang's upper-lower network; needs a pack from `maskid train`", "upper", True),
    )
}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(f"There is no method named {name}. Choose from {', '.join(METHODS)}.")
    return METHODS[name.lower()]


@dataclass(frozen=True)
class Voting:
    """The parameters of Vu et al., with their published values. Da and Dn are on the scale of 1 − a·b."""

    k: int = 5
    distance: str = "inner"
    da: float = 0.35
    dn: float = 0.7
    rounds: int = 100
    points: int = 24
    radius: float = 3.0
    seed: int = 0

    def __post_init__(self) -> None:
        require(
            (1 <= self.k <= 100, "K runs from 1 to 100"),
            (self.distance in DISTANCES, f"The distance is one of {', '.join(DISTANCES)}"),
            (0 <= self.da <= self.dn <= 2, "Da and Dn lie between 0 and 2, and Da is at most Dn"),
            (1 <= self.rounds <= 10_000, "T runs from 1 to 10,000"),
            (4 <= self.points <= 32, "P runs from 4 to 32"),
            (1 <= self.radius <= 8, "R runs from 1 to 8"),
            (self.seed >= 0, "The seed is not negative"),
        )
