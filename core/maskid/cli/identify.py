"""``maskid identify``."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from maskid.cli.terminal import ProgressBars, method_option, voting_options, warn
from maskid.errors import InputError
from maskid.gallery import Gallery
from maskid.gallery.identifier import Identification
from maskid.media.folders import MEDIA_SUFFIXES, walk
from maskid.media.video import is_video
from maskid.parallel import map_ordered


@dataclass(frozen=True)
class _Line:
    file: str
    faces: Sequence[Identification] = ()
    frame: int | None = None
    error: str | None = None

    def as_json(self) -> str:
        frame = {} if self.frame is None else {"frame": self.frame}
        body = {"error": self.error} if self.error else {"faces": [face.to_json() for face in self.faces]}
        return json.dumps({"file": self.file, **frame, **body})

    def as_text(self) -> str:
        faces = [f"{face.name or 'Unknown'} ({'masked' if face.masked else 'bare'})" for face in self.faces]
        frame = "" if self.frame is None else f", frame {self.frame}"
        return f"{click.format_filename(self.file)}{frame}: {', '.join(faces) or 'no face'}"


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo or frame.")
@method_option
@click.option(
    "--false-alarm-rate", type=float, help="The share of strangers that may get a name, such as 0.01."
)
@voting_options
def identify(
    paths: tuple[str, ...], as_json: bool, method: str | None, false_alarm_rate: float | None, **voting: Any
) -> None:
    """Name the faces in photos, folders (recursively) or videos."""
    gallery = Gallery(method=method, false_alarm_rate=false_alarm_rate, progress=ProgressBars())
    if given := {field: value for field, value in voting.items() if value is not None}:
        gallery.override(voting=replace(gallery.settings.voting, **given))
    if not gallery.current().names:
        warn("Nobody is enrolled yet, so every face is unknown. See `maskid enroll --help`.")
    worked = False
    for line in _lines(gallery, [file for path in paths for file in _files(path)]):
        worked |= not line.error
        if line.error:
            warn(f"{line.file}: {line.error}")
        if as_json or not line.error:
            click.echo(line.as_json() if as_json else line.as_text())
    if not worked:
        raise InputError("No photo or video could be read.")


def _files(path: str) -> list[str]:
    """A folder's files, each spelled as the path given joined with the path under it."""
    if not Path(path).is_dir():
        return [path]
    return [os.path.join(path, file.relative_to(path)) for file in walk(Path(path), MEDIA_SUFFIXES)]  # noqa: PTH118


def _lines(gallery: Gallery, files: Sequence[str]) -> Iterator[_Line]:
    def photo(file: str) -> _Line:
        try:
            return _Line(file, gallery.identify(file))
        except InputError as error:
            return _Line(file, error=str(error))

    for videos, group in groupby(files, is_video):
        if videos:
            yield from (line for file in group for line in _video(gallery, file))
        else:
            yield from map_ordered(photo, group)


def _video(gallery: Gallery, file: str) -> Iterator[_Line]:
    from maskid.live.files import identify_video

    try:
        for frame, faces in identify_video(gallery, file):
            yield _Line(file, faces, frame.index)
    except InputError as error:
        yield _Line(file, error=str(error))
