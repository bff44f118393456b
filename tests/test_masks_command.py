"""`maskid mask` on photos and folders, and masked datasets as zips."""

import io
import zipfile

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from maskid import parallel
from maskid.cli import main
from maskid.masks.cutting import template_to_bytes
from maskid.masks.files import mask_to_zip
from maskid.masks.photos import Outfit
from maskid.masks.templates import BLACK_FILL, builtin_template
from maskid.media.images import encode_jpeg, read_rgb
from maskid.store import templates
from maskid.store.database import Database

MOUTH = (145, 124)  # row and column in the head below


@pytest.fixture
def head(astronaut, tmp_path):
    path = tmp_path / "head.jpg"
    path.write_bytes(encode_jpeg(astronaut[:256, 100:356]))
    return path


@pytest.fixture
def folder(head, astronaut, tmp_path):
    root = tmp_path / "people"
    for name in ("Zoë/a.jpg", "Zoë/a.png", "Zoë/b.1.JPG", "Bo/c.jpg", "Bo/._c.jpg"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(head.read_bytes())
    (root / "Bo/broken.jpg").write_bytes(head.read_bytes()[:900])
    (root / "Bo/nobody.jpg").write_bytes(encode_jpeg(astronaut[300:, :200]))
    return root


def run(*arguments):
    return CliRunner().invoke(main, ["mask", *map(str, arguments)])


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("suffix", [".png", ".webp", ".TIFF", ".bmp"])
def test_the_written_file_keeps_every_pixel_outside_the_mask(head, tmp_path, suffix):
    assert run(head, tmp_path / f"out{suffix}", "--template", "black fill").exit_code == 0
    before, after = read_rgb(head), read_rgb(tmp_path / f"out{suffix}")
    assert not after[MOUTH].any()
    assert np.array_equal(after[:100], before[:100])
    assert np.array_equal(after[200:], before[200:])


def test_a_jpeg_is_written_when_asked_for_with_a_warning(head, tmp_path):
    result = run(head, tmp_path / "out.jpg")
    assert PIL.Image.open(tmp_path / "out.jpg").format == "JPEG"
    assert ".png" in result.stderr


def test_a_photo_turned_by_its_tag_comes_out_upright(head, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.open(head).rotate(90).save(tmp_path / "phone.png", exif=exif)
    assert run(tmp_path / "phone.png", tmp_path / "out", "--template", BLACK_FILL).exit_code == 0
    assert not read_rgb(tmp_path / "out/phone.png")[MOUTH].any()


def test_a_folder_is_mirrored_and_what_was_left_out_is_named(folder, tmp_path):
    result = run(folder, tmp_path / "out")
    assert result.exit_code == 0
    assert set(contents(tmp_path / "out")) == {"Zoë/a.png", "Zoë/a.png.png", "Zoë/b.1.png", "Bo/c.png"}
    assert "Bo/broken.jpg" in result.stderr
    assert "Bo/nobody.jpg: No face" in result.stderr


def test_a_photos_mask_depends_on_the_seed_and_its_name_alone(folder, tmp_path, monkeypatch):
    run(folder, tmp_path / "first", "--seed", 7)
    run(folder, tmp_path / "other", "--seed", 8)
    monkeypatch.setattr(parallel, "WORKERS", 1)
    (folder / "Bo/c.jpg").unlink()
    run(folder, tmp_path / "again", "--seed", 7)
    first, other, again = (contents(tmp_path / name) for name in ("first", "other", "again"))
    assert len(again) == 3
    assert all(first[name] == again[name] != other[name] for name in again)
    assert len(set(first.values())) == 4


def test_results_inside_the_source_are_not_masked_again(folder):
    run(folder, folder / "masked")
    once = contents(folder)
    assert "masked/Bo" not in run(folder, folder / "masked").stderr
    assert contents(folder) == once


def test_colour_and_kept_templates_are_used(head, tmp_path, data):
    templates.save(Database(data), "Mine", template_to_bytes(builtin_template("Cloth, white")))
    assert run(head, tmp_path / "out.png", "--template", "mine", "--colour", "green").exit_code == 0
    red, green, blue = read_rgb(tmp_path / "out.png")[MOUTH].astype(int)
    assert green > max(red, blue) + 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["head.jpg", "head.jpg"], "overwritten"),
        (["people/Zoë/a.png", "people/Zoë"], "overwritten"),
        (["people", "people"], "mix with the originals"),
        (["people", "head.jpg"], "is a file"),
        (["head.jpg", "head.jpg/out.png"], "cannot be written"),
        (["missing", "out"], "missing"),
        (["head.jpg", "out.pdf"], "Cannot write .pdf"),
        (["people/Bo/nobody.jpg", "out.png"], "No face"),
        (["head.jpg", "out.png", "--template", "scarf"], "no template named scarf"),
        (["head.jpg", "out.png", "--colour", "mauvish"], "not a colour"),
        (["head.jpg", "out.png", "--height", "nan"], "height"),
        (["head.jpg", "out.png", "--seed", "-1"], "seed"),
    ],
)
def test_what_cannot_be_done_is_explained_and_changes_nothing(
    folder, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    before = contents(tmp_path)
    result = run(*arguments)
    assert isinstance(result.exception, SystemExit)
    assert message in result.output
    assert {name: data for name, data in contents(tmp_path).items() if not name.startswith("data/")} == before


def test_a_zip_holds_the_same_photos_and_lists_the_rest(pack, folder, tmp_path):
    run(folder, tmp_path / "out")
    report = mask_to_zip(pack, folder, file := io.BytesIO(), Outfit())
    with zipfile.ZipFile(file) as archive:
        zipped = {name: archive.read(name) for name in archive.namelist()}
    assert (report.photos, report.written) == (6, 4)
    assert b"Bo/nobody.jpg: No face" in zipped.pop("not-masked.txt")
    assert zipped == contents(tmp_path / "out")
