"""Small tools that several test files share."""

import json
import shutil
import subprocess
import sys

import PIL.Image

from maskid.faces.find import find_faces
from maskid.media.folders import walk


def maskid(*arguments, input="", check=True, **run):
    """Run the real command. Whatever happens, it must not show a traceback."""
    command = [sys.executable, "-m", "maskid", *map(str, arguments)]
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", **run)
    assert "Traceback" not in done.stderr and "unexpected fault" not in done.stderr, done.stderr
    assert done.returncode == 0 or not check, done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def save(rgb, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(rgb).save(path, **options)
    return path


def copy_people(source, target, count, each=4):
    for person in [path for path in sorted(source.iterdir()) if path.is_dir()][:count]:
        (target / person.name).mkdir(parents=True)
        for photo in walk(person)[:each]:
            shutil.copyfile(photo, target / person.name / photo.name)
    return target


def cut_out(pack, rgb):
    """Each face of a picture as a photo of its own, from left to right."""
    photos = []
    for face in sorted(find_faces(pack.detector, rgb), key=lambda face: face.box[0]):
        left, top, right, bottom = face.xyxy
        margin = (right - left) // 3
        top, left = max(top - margin, 0), max(left - margin, 0)
        photos.append(rgb[top : bottom + margin, left : right + margin].copy())
    return photos


def bytes_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
