"""The named packs, and the makers' files they consist of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelFile:
    """A file, the hash of its content, and the download (the file itself, a .bz2 or a .zip) that has it."""

    name: str
    sha256: str
    url: str


@dataclass(frozen=True)
class NamedPack:
    summary: str
    licence: str
    megabytes: int
    files: tuple[ModelFile, ...]


_INSIGHTFACE = "https://github.com/deepinsight/insightface/releases/download/model-zoo"
_OPENCV = "https://huggingface.co/opencv"
_DLIB = "https://raw.githubusercontent.com/davisking/dlib-models/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"


def _dlib_file(name: str, sha256: str) -> ModelFile:
    return ModelFile(name, sha256, f"{_DLIB}/{name}.bz2")


DET_500M = ModelFile(
    "det_500m.onnx",
    "5e4447f50245bbd7966bd6c0fa52938c61474a04ec7def48753668a9d8b4ea3a",
    f"{_INSIGHTFACE}/buffalo_sc.zip",
)
W600K_MBF = ModelFile(
    "w600k_mbf.onnx",
    "9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
    f"{_INSIGHTFACE}/buffalo_sc.zip",
)
W600K_R50 = ModelFile(
    "w600k_r50.onnx",
    "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
    f"{_INSIGHTFACE}/buffalo_l.zip",
)
YUNET = ModelFile(
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    f"{_OPENCV}/face_detection_yunet/resolve/3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"
    "/face_detection_yunet_2023mar.onnx",
)
SFACE = ModelFile(
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    f"{_OPENCV}/face_recognition_sface/resolve/3d7082438a6e4551e840c9b2bb60b71e8da4b524"
    "/face_recognition_sface_2021dec.onnx",
)
DLIB_LANDMARKS = _dlib_file(
    "shape_predictor_68_face_landmarks.dat",
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
)
DLIB_RECOGNISER = _dlib_file(
    "dlib_face_recognition_resnet_model_v1.dat",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
DLIB_CNN_DETECTOR = _dlib_file(
    "mmod_human_face_detector.dat", "4cb19393e2fbaf2b1609a9319ad5386618c886a6234ec1b971f3e87c85d87fe6"
)

_RESEARCH_ONLY = "Non-commercial research only (InsightFace)"

DEFAULT_PACK = "default"
PACKS = {
    DEFAULT_PACK: NamedPack(
        "The most accurate: det_500m and w600k_r50", _RESEARCH_ONLY, 304, (DET_500M, W600K_R50)
    ),
    "fast": NamedPack("For slow machines: det_500m and w600k_mbf", _RESEARCH_ONLY, 15, (DET_500M, W600K_MBF)),
    "permissive": NamedPack(
        "Free for commercial use: YuNet and SFace", "MIT (YuNet) and Apache-2.0 (SFace)", 39, (YUNET, SFACE)
    ),
    "dlib": NamedPack(
        "dlib's HOG and CNN detectors and its 128-d recogniser; slow, and weak on masks",
        "Public domain, but the 68-point predictor is non-commercial (dlib)",
        87,
        (DLIB_CNN_DETECTOR, DLIB_LANDMARKS, DLIB_RECOGNISER),
    ),
}
