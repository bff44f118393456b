"""Commands that look after the models and the store."""

from pathlib import Path

import click

from maskid import config
from maskid.cli.terminal import ProgressBars
from maskid.gallery import Gallery
from maskid.models.catalogue import PACKS
from maskid.models.pack import is_on_machine, licence_of, packs_on_machine
from maskid.store.database import Database


@click.command()
@click.argument("choice", required=False)
def models(choice: str | None) -> None:
    """List the model packs, or make CHOICE (a name or a folder) the one in use."""
    gallery = Gallery(progress=ProgressBars())
    if choice:
        gallery.use_pack(choice)
    chosen = str(gallery.settings.models)
    for source in dict.fromkeys([*PACKS, *packs_on_machine(), chosen]):
        state = "on this machine" if is_on_machine(source) else f"{PACKS[source].megabytes} MB to download"
        click.echo(f"{'*' if source == chosen else ' '} {source} ({state})")
        click.echo(f"    {PACKS[source].summary}. " if source in PACKS else "    ", nl=False)
        click.echo(f"Licence: {licence_of(source)}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole store to one new FILE."""
    Database(config.data_dir()).backup(file.resolve())
    click.echo(f"Saved {file}. It holds faces and names: keep it as safe as the store.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Replace the store with the backup FILE."""
    kept = Database.restore(file.resolve(), config.data_dir())
    click.echo(
        f"Restored {file}." + (f" The store it replaced is now {kept}; delete it when sure." if kept else "")
    )
