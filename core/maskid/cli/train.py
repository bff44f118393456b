"""The command that trains an upper-lower network."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from maskid.cli.terminal import ProgressBars, warn
from maskid.errors import MaskidError
from maskid.gallery import Gallery
from maskid.training.recipe import ARCHITECTURES, Recipe


@click.command()
@click.argument("dataset", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder for the pack.")
@click.option("--minutes", type=float, help="Fit the whole run into this time.")
@click.option("--epochs", type=float, help=f"Passes over the photos (usually {Recipe.epochs:g}).")
@click.option(
    "--from-scratch",
    "architecture",
    type=click.Choice(list(ARCHITECTURES), case_sensitive=False),
    help="The paper's recipe: train this network as a teacher, then as a student. Needs very many photos.",
)
@click.option("--paper-loss", is_flag=True, help="Fine-tune with the loss exactly as published.")
@click.option("--no-selection", is_flag=True, help="Ablation: compare f_u + f_l for masked faces too.")
@click.option("--no-teacher-loss", is_flag=True, help="Ablation: the recognition loss alone.")
@click.option("--no-recognition-loss", is_flag=True, help="Ablation: the teacher loss alone.")
@click.option(
    "--lambda",
    "teacher_weight",
    type=float,
    help=f"The teacher loss's weight (usually {Recipe.teacher_weight:g}; with the paper's loss, 0.5).",
)
@click.option("--templates", type=int, help="Ablation: this many mask templates; 0 fills with black.")
@click.option("--batch", type=int, help=f"Faces in a step (usually {Recipe.batch}).")
@click.option("--rate", type=float, help=f"The highest learning rate (usually {Recipe.rate:g}).")
@click.option("--seed", default=0, help="Decides the order of the photos and their masks.")
@click.option("--device", help="cpu, cuda, cuda:1 or mps; otherwise a GPU if there is one.")
@click.option("--restart", is_flag=True, help="Discard an unfinished run in the folder.")
def train(
    dataset: Path,
    out: Path,
    architecture: str | None,
    paper_loss: bool,
    no_selection: bool,
    no_teacher_loss: bool,
    no_recognition_loss: bool,
    device: str | None,
    restart: bool,
    **numbers: Any,
) -> None:
    """Fine-tune the current pack for masked faces, on a folder with one subfolder a person.

    If the run is interrupted, the same command resumes it.
    """
    given = {name: value for name, value in numbers.items() if value is not None}
    if no_teacher_loss:
        given["teacher_weight"] = 0.0
    start = Recipe.paper(architecture) if architecture or paper_loss else Recipe()
    recipe = replace(start, selection=not no_selection, recognition=not no_recognition_loss, **given)
    if not find_spec("torch"):
        raise MaskidError('Training needs PyTorch. In the maskid checkout, run: pip install -e ".[train]"')
    from maskid.training import run

    progress = ProgressBars()
    try:
        record = run.train(dataset, out, Gallery(progress=progress).pack, recipe, progress, device, restart)
    except KeyboardInterrupt:
        progress.close()
        raise MaskidError("Training was interrupted. Repeat the command to resume it.") from None
    for note in record.notes:
        warn(note)
    click.echo(
        f"Trained on {record.samples:,} samples of {record.people:,} people in "
        f"{record.seconds / 60:.1f} minutes ({record.device}). The pack is in {out}.\n{record.verdict}"
    )
    if record.better:
        click.echo("To use it, give that folder to --models, or choose it in the dashboard's settings.")
