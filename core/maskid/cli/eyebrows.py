"""The command that trains the eyebrow-only shape predictor."""

from pathlib import Path

import click

from maskid.cli.terminal import ProgressBars, warn
from maskid.gallery import Gallery
from maskid.matching import eyebrows


@click.command()
@click.argument("dataset", type=click.Path(path_type=Path))
@click.option(
    "--photos", type=click.IntRange(eyebrows.MIN_PHOTOS, 50_000), default=1000, help="Use at most this many."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the photos and their masks.")
def train_eyebrows(dataset: Path, photos: int, seed: int) -> None:
    """Train the eyebrow predictor of the voting methods on a folder of bare faces."""
    progress = ProgressBars()
    pack = Gallery(progress=progress).pack
    result = eyebrows.train_eyebrows(pack, dataset, max_photos=photos, seed=seed, progress=progress)
    click.echo(
        f"Trained on {result.trained_on:,} photos ({result.skipped:,} skipped), and kept in {result.path}\n"
        f"Mean error on {result.held_out:,} held-out masked photos: {result.error:.2f} px; "
        f"the 68-point predictor's is {result.error_of_68_points:.2f} px."
    )
    if result.error > result.error_of_68_points:
        warn(
            "It does worse than the 68-point predictor. Train on more photos, or delete the file to go back."
        )
