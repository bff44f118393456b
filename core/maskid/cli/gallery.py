"""Commands that change or list who is enrolled."""

import sys
from collections import Counter
from pathlib import Path

import click

from maskid.cli.terminal import ProgressBars, warn
from maskid.errors import InputError
from maskid.gallery import Gallery
from maskid.media.folders import MEDIA_SUFFIXES, walk
from maskid.store.people import require


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--name", help="Enrol the photos or videos as this person.")
@click.option("--face", type=click.IntRange(1), help="With --name: which face, counting from the largest.")
def enroll(paths: tuple[Path, ...], name: str | None, face: int | None) -> None:
    """Enrol a folder or zip with one subfolder a person, or with --name, photos or a short video."""
    gallery = Gallery(progress=ProgressBars())
    if name is not None:
        files = [file for path in paths for file in (walk(path, MEDIA_SUFFIXES) if path.is_dir() else [path])]
        outcomes = gallery.enroll(name, *files, face=face and face - 1)
    else:
        outcomes = [outcome for path in paths for outcome in gallery.enroll_folder(path)]
    for outcome in outcomes:
        if outcome.notes:
            warn(f"{outcome.label}: {'skipped. ' * (outcome.status == 'refused')}{' '.join(outcome.notes)}")
    counts = Counter(outcome.status for outcome in outcomes)
    if not counts["added"] + counts["unchanged"]:
        raise InputError("Nothing could be enrolled.")
    click.echo(
        f"{counts['added']} added, {counts['unchanged']} enrolled already, {counts['refused']} skipped."
    )


@click.command()
@click.argument("search", default="")
def people(search: str) -> None:
    """List who is enrolled, with their numbers of photos."""
    for person in Gallery().people(search):
        click.echo(f"{person.name}\t{person.photos}")


@click.command()
@click.argument("name")
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Change a person's name."""
    Gallery().rename(name, new_name)


@click.command()
@click.argument("name")
@click.argument("into")
def merge(name: str, into: str) -> None:
    """Give all of NAME's photos and sightings to INTO."""
    Gallery(progress=ProgressBars()).merge(name, into)


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def forget(name: str, yes: bool) -> None:
    """Erase a person's name, photos, vectors and sightings from the store's bytes."""
    gallery = Gallery()
    require(gallery.db, name)
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Erase {name} for good?", abort=True, err=True)
    gallery.forget(name)
    click.echo(
        f"Forgot {name}. Backups and datasets uploaded for evaluation are out of reach; check those yourself."
    )
