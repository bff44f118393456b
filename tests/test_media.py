import contextlib
import csv
import io
import struct
import unicodedata
import zipfile
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import clips
from maskid.errors import InputError
from maskid.media import archives, video
from maskid.media.folders import person_files, walk
from maskid.media.images import as_rgb, encode_jpeg, read_rgb, resize
from maskid.names import check_name, name_key
from maskid.spreadsheets import to_csv


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(float) - other).mean()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, "RGB") for kind in ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")]
    + [("JPEG", "CMYK"), ("PNG", "RGBA")],
)
def test_every_kind_of_photo_reads_alike_whatever_its_name(astronaut, tmp_path, kind, mode):
    path = tmp_path / "사진 é.JPG"
    path.write_bytes(encoded(PIL.Image.fromarray(astronaut).convert(mode), kind))
    assert difference(read_rgb(path), astronaut) < 7


def test_heic(astronaut):
    assert (
        difference(read_rgb(Path(__file__).with_name("files") / "astronaut.heic"), resize(astronaut, 0.5)) < 8
    )


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint16, 257), (np.uint16, 16)])
def test_grey_of_any_depth(astronaut, dtype, gain):
    grey = np.asarray(PIL.Image.fromarray(astronaut).convert("L"))
    assert (
        difference(read_rgb(encoded(PIL.Image.fromarray(grey.astype(dtype) * gain), "PNG"))[..., 1], grey)
        < 1.5
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize(("tag", "turns"), [(6, 1), (3, 2), (8, 3)])
def test_exif_orientation_is_applied(astronaut, kind, tag, turns):
    upright, exif = astronaut[:200, 100:400], PIL.Image.Exif()
    exif[0x0112] = tag
    assert (
        difference(read_rgb(encoded(PIL.Image.fromarray(np.rot90(upright, turns)), kind, exif=exif)), upright)
        < 7
    )


def test_a_large_jpeg_reads_like_a_small_one(astronaut):
    upright, exif = resize(astronaut[:300], 3), PIL.Image.Exif()
    exif[0x0112] = 6
    data = encoded(PIL.Image.fromarray(np.rot90(upright)), "JPEG", exif=exif)
    assert difference(read_rgb(data), upright) < 3
    with pytest.raises(InputError, match="truncated"):
        read_rgb(data[: len(data) // 2])


def test_empty_truncated_and_missing_files_are_refused(astronaut, tmp_path):
    for source, reason in (
        (b"", "empty"),
        (encode_jpeg(astronaut)[:9000], "truncated"),
        (tmp_path / "no", "No such"),
    ):
        with pytest.raises(InputError, match=reason):
            read_rgb(source)
    with pytest.raises(InputError, match="uint8 RGB"):
        as_rgb(astronaut / 255)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_huge_photo_is_refused_from_its_header(side):
    png = bytearray(encoded(PIL.Image.new("L", (1, 1)), "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InputError, match="210 megapixels"):
        read_rgb(bytes(png))


@pytest.mark.filterwarnings("ignore")
@given(
    kind=st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP"]),
    damage=st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=4),
)
def test_a_damaged_photo_reads_or_is_refused(astronaut, kind, damage):
    data = bytearray(encoded(PIL.Image.fromarray(astronaut[:48, :48]), kind))
    for place, value in damage.items():
        data[place % len(data)] = value
    with contextlib.suppress(InputError):
        assert read_rgb(bytes(data)).shape[2] == 3


def test_a_phone_videos_rotation_tag_is_applied(astronaut, tmp_path):
    upright = astronaut[:256, 100:292]
    frames = list(
        video.read_frames(clips.save([np.rot90(upright)] * 3, tmp_path / "phone.mp4", rotation=-90))
    )
    assert [frame.index for frame in frames] == [0, 1, 2]
    assert difference(frames[0].rgb, upright) < 8


def test_bad_and_overlong_videos_are_refused(astronaut, tmp_path, monkeypatch):
    path = clips.save([astronaut[:64, :64]] * 130, tmp_path / "long.mp4", rate=1)
    playlist = f"ffconcat version 1.0\nfile {path.name}\n".encode()
    for data in (b"", path.read_bytes()[:500], playlist):
        with pytest.raises(InputError, match="cannot be read"):
            list(video.read_frames(data))
    monkeypatch.setenv("MASKID_DEMO", "1")
    with pytest.raises(InputError, match="longer than 2 minutes"):
        next(video.read_frames(path))


def touch(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


def test_walking_skips_clutter_and_loops(tmp_path):
    touch(tmp_path, "a/1.JPG", "a/._1.JPG", "a/Thumbs.db", ".hidden/2.jpg", "__MACOSX/a/1.jpg", "notes.txt")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert walk(tmp_path) == [tmp_path / "a/1.JPG"]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ([], []),
        (["a/1.jpg"], ["a"]),
        (["a/1.jpg", "b/trip/2.jpg", "3.jpg"], [None, "a", "b"]),
        (["export/people/a/1.jpg", "export/people/b/2.jpg", "export/readme.txt"], ["a", "b"]),
        (["export/a/1.jpg", "export/b/2.jpg", "export/cover.jpg"], ["a", "b", None]),
    ],
)
def test_person_folders_are_found_under_wrappers(tmp_path, paths, names):
    touch(tmp_path, *paths)
    assert [name for name, _ in person_files(tmp_path)] == names


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return io.BytesIO(file.getvalue())


def test_zips_from_windows_and_macos(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    data = zipped({"AAAAA/1.jpg": "mac", "BBB\\2.jpg": "win", "__MACOSX/._x": ""}).getvalue()
    data = data.replace(b"AAAAA", decomposed.encode()).replace(b"BBB", "Léa".encode("cp437"))
    archives.extract_zip(io.BytesIO(data), tmp_path)
    assert [name_key(name) for name, _ in person_files(tmp_path)] == ["Léa", "Zoë"]


@pytest.mark.parametrize(
    "name", ["../out.jpg", "/tmp/out.jpg", "a/../../out.jpg", "..\\out.jpg", "C:\\out.jpg"]
)
def test_a_zip_entry_cannot_escape(tmp_path, name):
    with pytest.raises(InputError, match="outside its folder"):
        archives.extract_zip(zipped({name: "x"}), tmp_path / "inside")
    assert not list(tmp_path.rglob("out.jpg"))


def test_oversized_zips_are_refused_before_unpacking(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="unpacks to more"):
        archives.extract_zip(zipped({"a.jpg": bytes(2**21)}), tmp_path, max_bytes=2**20)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 1)
    with pytest.raises(InputError, match="more than 1 files"):
        archives.extract_zip(zipped({"a": "", "b": ""}), tmp_path)
    assert not list(tmp_path.iterdir())


@given(damage=st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=3))
def test_a_damaged_zip_stays_inside_or_is_refused(tmp_path_factory, damage):
    data, root = (
        bytearray(zipped({"a/1.jpg": "one" * 20, "b/2.jpg": "two"}).getvalue()),
        tmp_path_factory.mktemp("zip"),
    )
    for place, value in damage.items():
        data[place % len(data)] = value
    with contextlib.suppress(InputError):
        archives.extract_zip(io.BytesIO(data), root / "inside")
    assert {path.name for path in root.iterdir()} <= {"inside"}


@given(st.text(max_size=20))
def test_a_name_has_one_key_however_it_is_typed(name):
    assert name_key(f" {unicodedata.normalize('NFD', name)}\t") == name_key(name)


@given(st.text(st.sampled_from('=+-@ \t\r\n",é1'), max_size=8))
def test_text_stays_text_in_a_spreadsheet(text):
    _, (cell, number) = csv.reader(io.StringIO(to_csv("ab", [(text, -1)]).decode("utf-8-sig"), newline=""))
    assert cell in (text, f"'{text}") and number == "-1"
    assert not cell.startswith(("\t", "\r")) and not cell.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("name", ["", "  ", "a\0b", "x" * 300])
def test_impossible_names_are_refused(name):
    with pytest.raises(InputError):
        check_name(name)
