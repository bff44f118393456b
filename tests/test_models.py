import bz2
import hashlib
import http.server
import io
import pickle
import shutil
import threading
import zipfile

import numpy as np
import onnx
import pytest

from maskid.errors import ModelError
from maskid.faces.find import find_faces
from maskid.gallery import Gallery
from maskid.models import catalogue, download
from maskid.models.catalogue import ModelFile, NamedPack
from maskid.models.pack import load_pack, packs_on_machine

CONTENT = bytes(range(256)) * 9000


@pytest.fixture
def maker():
    """A loopback server. Put bodies in ``files``; a path that starts with /cut breaks off halfway."""
    files = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in files:
                return self.send_error(404)
            body = files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if self.path.startswith("/cut") else body)

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def offer(path, body, name="model.onnx", content=CONTENT):
            if body is not None:
                files[path] = body
            return ModelFile(
                name, hashlib.sha256(content).hexdigest(), f"http://127.0.0.1:{server.server_port}{path}"
            )

        yield offer
        server.shutdown()


def zip_of(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("path", ["/m.onnx", "/m.bz2", "/m.zip"])
def test_a_download_is_unpacked_checked_and_reported(maker, path):
    body = {
        "/m.onnx": CONTENT,
        "/m.bz2": bz2.compress(CONTENT),
        "/m.zip": zip_of("pack/model.onnx", CONTENT),
    }[path]
    reports = []
    assert download.obtain(maker(path, body), lambda *report: reports.append(report)).read_bytes() == CONTENT
    assert reports[-1] == ("Downloading model.onnx", len(body), len(body))


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/cut", CONTENT, "broke off"),
        ("/other", b"x", "hash"),
        ("/none", None, "404"),
        ("/a.zip", b"x", "saved"),
    ],
    ids=["interrupted", "tampered", "absent", "damaged"],
)
def test_a_failed_download_says_why_and_leaves_nothing(maker, data, path, body, reason):
    with pytest.raises(ModelError, match=reason) as error:
        download.obtain(maker(path, body))
    assert "model.onnx" in str(error.value) and str(data / "models") in str(error.value)
    assert not list((data / "models").iterdir())


def test_a_named_pack_downloads_on_first_use_and_is_remembered(maker, research, monkeypatch, astronaut):
    paths = sorted((research / "models" / "edgeface_xxs").iterdir())
    files = tuple(maker(f"/{path.name}", path.read_bytes(), path.name, path.read_bytes()) for path in paths)
    monkeypatch.setitem(catalogue.PACKS, "fast", NamedPack("", "", 8, files))
    monkeypatch.delenv("MASKID_MODELS")
    Gallery(models="fast").enroll("Eileen Collins", astronaut)
    assert Gallery().pack.name == "fast" and "fast" in packs_on_machine()


def test_wrong_folders_and_files_are_explained(research, tmp_path):
    with pytest.raises(ModelError, match="neither a folder nor"):
        load_pack(tmp_path / "missing")
    shutil.copy(research / "models" / "edgeface_xs" / "det_500m.onnx", tmp_path)
    with pytest.raises(ModelError, match="holds no recogniser"):
        load_pack(tmp_path)
    (tmp_path / "w600k_r50.onnx").write_text("<html>Not found</html>")
    with pytest.raises(ModelError, match=r"w600k_r50\.onnx is damaged"):
        load_pack(tmp_path)


def test_insightfaces_cache_is_offered(research, tmp_path, monkeypatch):
    cached = tmp_path / ".insightface" / "models" / "buffalo_x"
    shutil.copytree(research / "models" / "edgeface_xxs", cached)
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    assert packs_on_machine() == ["dlib", str(cached)]


def test_detector_and_recogniser_agree_with_insightface(research, pack, group):
    from insightface.app import FaceAnalysis

    theirs = FaceAnalysis(str(pack.folder))
    theirs.prepare(-1)
    ours = sorted(find_faces(pack.detector, group), key=lambda face: face.box[0])
    expected = sorted(theirs.get(np.ascontiguousarray(group[..., ::-1])), key=lambda face: face.bbox[0])
    for face, other in zip(ours, expected, strict=True):
        assert np.abs(face.box - other.bbox).max() < 12
        assert pack.recogniser.embed([face.crop])[0] @ other.normed_embedding > 0.85


def test_yunet_with_a_recogniser_that_scales_its_own_input(research, pack, tmp_path, astronaut):
    """SFace's kind of graph: raw pixels in, one crop at a time."""
    model = onnx.load(pack.recogniser.path)
    graph, node = model.graph, onnx.helper.make_node
    graph.initializer.extend(
        onnx.numpy_helper.from_array(np.float32(v), n) for n, v in (("m", 127.5), ("s", 1 / 127.5))
    )
    graph.node.insert(0, node("Mul", ["centred", "s"], ["input"], "_mulscalar0"))
    graph.node.insert(0, node("Sub", ["data", "m"], ["centred"], "_minusscalar0"))
    graph.input[0].name, graph.input[0].type.tensor_type.shape.dim[0].dim_value = "data", 1
    onnx.save(model, tmp_path / "raw.onnx")
    shutil.copy(next((research / "models" / "yunet").iterdir()), tmp_path)
    other = load_pack(tmp_path)
    (face,), (reference,) = (find_faces(one.detector, astronaut) for one in (other, pack))
    assert np.abs(face.points - reference.points).max() < 6
    assert (other.recogniser.embed([face.crop] * 2) @ pack.recogniser.embed([face.crop])[0]).min() > 0.999


def test_dlibs_pack_finds_a_real_mask_and_knows_a_face(research, astronaut, sitters):
    gallery = Gallery(models="dlib")
    gallery.enroll("Eileen Collins", astronaut)
    assert [face.name for face in gallery.identify(astronaut[:, ::-1])] == ["Eileen Collins"]
    assert [face.name for face in gallery.identify(sitters[0])] == [None]
    assert [
        face.masked for face in gallery.identify(research / "data/mfr2/AdrianDunbar/AdrianDunbar_0001.png")
    ] == [True]


def test_a_pack_travels_by_its_source(pack):
    assert pickle.loads(pickle.dumps(pack)).recogniser.sha256 == pack.recogniser.sha256
