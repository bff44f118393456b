"""The command that puts synthetic masks on photos."""

from pathlib import Path

import click

from maskid.cli.terminal import ProgressBars, warn
from maskid.errors import InputError
from maskid.gallery import Gallery
from maskid.masks import files
from maskid.masks.cutting import templates_named
from maskid.masks.photos import Outfit, colour_named
from maskid.store import templates


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("target", type=click.Path(path_type=Path))
@click.option("--seed", default=0, help="The same seed gives each photo the same mask.")
@click.option(
    "--template",
    "names",
    multiple=True,
    help="A template's name or its start, such as surgical, cloth, kn95, n95 or black. May be repeated.",
)
@click.option("--colour", "--color", help="Dye the masks: a name such as navy, or #3366cc.")
@click.option("--height", type=float, help="From -1 (low on the nose) to 1 (high); otherwise it varies.")
@click.option("--main-face", is_flag=True, help="Mask only the subject of each photo.")
@click.option(
    "--format", "kind", type=click.Choice(["png", "webp", "jpg"]), default="png", help="For a TARGET folder."
)
def mask(
    source: Path,
    target: Path,
    seed: int,
    names: tuple[str, ...],
    colour: str | None,
    height: float | None,
    main_face: bool,
    kind: str,
) -> None:
    """Put masks on a photo, or on a folder mirrored with the same stems.

    A photo whose subject cannot be masked is reported and not written.
    """
    jobs, progress = files.plan(source, target, f".{kind}"), ProgressBars()
    gallery = Gallery(progress=progress)
    kept = templates.load(gallery.db) if names else {}
    chosen = [template for name in names for template in templates_named(name, kept)]
    outfit = Outfit(chosen or None, colour_named(colour) if colour else None, height, seed, main_face)
    report = files.mask_files(gallery.pack, jobs, outfit, progress)
    for note in report.notes:
        warn(f"{note.name}: {note.message}{' Not written.' * note.skipped}")
    if not report.written:
        raise InputError("Nothing could be masked.")
    if jobs[0].target.suffix.lower() in files.LOSSY_SUFFIXES:
        warn("JPEG changes every pixel a little. Write .png to keep those outside the mask exactly.")
    click.echo(
        f"{report.written:,} of {report.photos:,} masked, in {jobs[0].target if source.is_file() else target}"
    )
