import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from benchmarks import clips
from maskid import Gallery
from maskid.cli import main
from tests.helpers import bytes_under, json_lines, maskid, save


@pytest.fixture
def people(tmp_path, astronaut, sitters):
    save(astronaut, tmp_path / "people" / "Eileen_Collins" / "portrait.JPG")
    save(sitters[0], tmp_path / "people" / "Sitter é" / "1.png")
    (tmp_path / "people" / "Sitter é" / "broken.jpg").write_bytes(b"not a photo")
    (tmp_path / "people" / ".DS_Store").touch()
    return tmp_path / "people"


def test_enrol_then_identify(people, tmp_path, astronaut):
    enrolled = maskid("enroll", people)
    assert enrolled.stdout == "2 added, 0 enrolled already, 1 skipped.\n"
    assert "broken.jpg" in enrolled.stderr and "DS_Store" not in enrolled.stderr
    clips.save([astronaut] * 3, tmp_path / "door.mp4")
    photo, _, broken, *frames = json_lines(maskid("identify", "./people", "door.mp4", "--json", cwd=tmp_path))
    (face,) = photo["faces"]
    assert photo == {"file": os.path.join("./people", "Eileen_Collins", "portrait.JPG"), "faces": [face]}  # noqa: PTH118
    assert list(face) == ["box", "name", "masked", "candidates"]
    assert (face["name"], face["masked"]) == ("Eileen_Collins", False)
    assert [candidate["name"] for candidate in face["candidates"]] == ["Eileen_Collins", "Sitter é"]
    assert list(broken) == ["file", "error"]
    assert [(line["frame"], line["faces"][0]["name"]) for line in frames] == [
        (n, "Eileen_Collins") for n in range(3)
    ]


def test_managing_people_and_backups(people, data, tmp_path):
    maskid("enroll", people)
    maskid("rename", "Sitter é", "Unmistakable Name")
    maskid("backup", tmp_path / "backup")
    maskid("forget", "Unmistakable Name")
    assert maskid("people").stdout == "Eileen_Collins\t1\n" and b"Unmistakable" not in bytes_under(data)
    maskid("restore", tmp_path / "backup", "--data", tmp_path / "elsewhere")
    assert maskid("--data", tmp_path / "elsewhere", "people", "unmis").stdout == "Unmistakable Name\t1\n"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["identify", "missing.jpg"], "No such file"),
        (["identify", "x.jpg", "--false-alarm-rate", "5"], "0.01 means 1%"),
        (["identify", "x.jpg", "--models", "nowhere"], "neither a folder nor"),
        (["enroll", "missing"], "no folder"),
        (["enroll", "people/Eileen_Collins"], "no subfolders"),
        (["enroll", "--name", " ", "people/Eileen_Collins"], "cannot be empty"),
        (["forget", "Nobody"], "Nobody named"),
        (["restore", "people/Eileen_Collins/portrait.JPG"], "not a maskid store"),
    ],
)
def test_a_command_that_can_do_nothing_fails_and_says_why(people, arguments, reason):
    done = maskid(*arguments, check=False, cwd=people.parent)
    assert done.returncode == 1 and reason in done.stderr and not done.stdout


def test_identifying_loads_no_heavy_library(research, people):
    maskid("enroll", people)
    command = [sys.executable, "-X", "importtime", "-m", "maskid", "identify", people / "Eileen_Collins"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "onnxruntime" in imported
    assert not imported & {
        "insightface",
        "dlib",
        "pandas",
        "scipy",
        "sklearn",
        "skimage",
        "streamlit",
        "torch",
        "onnx",
    }


def test_names_survive_a_pipe_with_a_windows_code_page(gallery, astronaut):
    gallery.enroll("Nguyễn 王", astronaut)
    assert maskid("people", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout == "Nguyễn 王\t1\n"


def test_an_unexpected_fault_is_one_line(monkeypatch):
    monkeypatch.setattr(Gallery, "people", lambda *_: 1 / 0)
    done = CliRunner().invoke(main, ["people"], catch_exceptions=False)
    assert done.exit_code == 1 and done.output.count("\n") == 1 and "ZeroDivisionError" in done.output


def test_the_commands_need_neither_fork_nor_linuxs_calls(people, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\n"
        "def refuse(): raise AssertionError('forked')\n"
        "os.fork = refuse\n"
        "vars(os).pop('sched_getaffinity', None)\n"
    )
    elsewhere = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    assert "2 added" in maskid("enroll", people, **elsewhere).stdout
    assert "2 of 3 masked" in maskid("mask", people, "masked", **elsewhere).stdout
    assert "Eileen_Collins (masked)" in maskid("identify", "masked", **elsewhere).stdout
    shutil.copytree(tmp_path / "masked", people, dirs_exist_ok=True)
    assert "Rank 1" in maskid("evaluate", people, "--protocol", "real", **elsewhere).stdout


def test_a_linux_without_libgl_is_told_what_to_install(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    done = maskid("serve", check=False, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1 and "libgl1" in done.stderr
