"""``maskid evaluate`` and ``maskid runs``. Evaluation is imported late, so that ``--help`` is quick."""

import atexit
import gc
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from maskid.cli.terminal import ProgressBars, voting_options, warn
from maskid.errors import InputError
from maskid.evaluation.audit import audit
from maskid.evaluation.dataset import Dataset, read_dataset
from maskid.evaluation.records import PAIR_MASKS, PROTOCOLS, RunSettings, Source
from maskid.gallery import Gallery
from maskid.matching.methods import METHODS, Voting

if TYPE_CHECKING:
    from maskid.evaluation.runs import Runs
    from maskid.evaluation.wording import Table

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_SHOWN = 10

json_option = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
export_option = click.option(
    "--export", type=_FOLDER, help="Write CSV, JSON and an HTML report to this folder."
)


def _runs() -> "Runs":
    gc.set_threshold(200_000)  # searching a run's many small records for cycles takes a third of a repeat
    atexit.register(gc.freeze)
    from maskid.evaluation.runs import Runs

    return Runs(Gallery())


@click.command()
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option("--pairs", type=_FILE, help="A pairs file, as LFW's and MFR2's.")
@click.option("--labels", type=_FILE, help="A CSV of paths and labels, or MFR2's mask labels.")
@click.option("--distractors", type=_FOLDER, help="More people, who only fill the gallery.")
@click.option(
    "--protocol", type=click.Choice(list(PROTOCOLS)), help="By default, the one that suits the dataset."
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["default"],
    type=click.Choice(list(METHODS), case_sensitive=False),
    help="How to match. Repeat it to compare methods.",
)
@click.option(
    "--pair-masks", type=click.Choice(PAIR_MASKS), default="neither", help="Faces to mask in each pair."
)
@click.option("--aligned", is_flag=True, help="The photos are aligned crops: skip detection.")
@click.option("--seed", default=0, help="Decides the split and the synthetic masks.")
@click.option("--probe-share", default=RunSettings.probe_share, help="Of each person's photos, in a split.")
@click.option(
    "--stranger-share", default=RunSettings.stranger_share, help="Of the people, in the open protocol."
)
@click.option("--gallery-photos", type=int, help="Enrol at most this many photos of each person.")
@click.option("--false-alarm-rate", type=float, help="Usually 0.01; voting methods then use Da and Dn alone.")
@voting_options
@click.option("--check", is_flag=True, help="Only open every file, and say what was understood.")
@json_option
@export_option
def evaluate(
    dataset: Path,
    pairs: Path | None,
    labels: Path | None,
    distractors: Path | None,
    check: bool,
    as_json: bool,
    export: Path | None,
    **chosen: Any,
) -> None:
    """Measure recognition on DATASET, a folder or a zip. The gallery is not touched."""
    voting = {
        field: value for field in vars(Voting()).keys() - {"seed"} if (value := chosen.pop(field)) is not None
    }
    settings = RunSettings(**chosen, voting=Voting(**voting))
    if pairs and settings.protocol not in (None, "pairs"):
        raise InputError("Give either --pairs or another --protocol, not both.")
    if settings.protocol is None and settings.pair_masks != "neither":
        settings = replace(settings, protocol="pairs")
    if dataset.is_file() and dataset.suffix.lower() != ".zip":
        raise InputError(f"{dataset} is neither a folder nor a zip. Give a table with --labels or --pairs.")
    store, progress = _runs(), ProgressBars()
    folder = dataset if dataset.is_dir() else store.uploads.add_zip(dataset)
    try:
        read = read_dataset(Source.of(folder, pairs, labels, distractors), progress)
        _describe(read, check)
        if check:
            return
        run = store.create(read, settings, dataset.resolve().name, progress)
    finally:
        if folder != dataset:
            store.discard(folder)
    try:
        store.execute(run, read, progress)
    except KeyboardInterrupt:
        warn(f"\nStopped. Carry on with `maskid runs resume {run}`.")
        raise
    _show(store, run, as_json, export)


def _describe(dataset: Dataset, thorough: bool) -> None:
    say, found = click.echo if thorough else warn, audit(dataset, thorough, ProgressBars())
    tables = f" Read {', '.join(dataset.tables)}." if dataset.tables else ""
    lines = [
        ", ".join(f"{count:,} {name}" for name, count in found.counts.items()) + f".{tables}",
        *dataset.notes,
    ]
    for flaw in found.flaws:
        lines += [f"{flaw.title}: {len(flaw.cases):,}"]
        lines += [f"  {case}" for case in (flaw.cases if thorough else flaw.cases[:3])]
    if found.aligned:
        lines.append("Every photo is 112×112. If they are aligned crops, --aligned skips detection.")
    say(click.format_filename("\n".join(lines)))


def _print_table(rows: "Table") -> None:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=False)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def _show(store: "Runs", run: int, as_json: bool, export: Path | None) -> None:
    from maskid.evaluation import export as exports
    from maskid.evaluation import wording

    found = store.with_sweeps(run, ProgressBars()) if export else store.findings(run)
    if failures := found.failures:
        warn(f"Photos that could not be used, whose trials count as failures: {len(failures):,}")
        warn("\n".join(f"  {one.path}: {one.problem}" for one in failures[:_SHOWN]))
        if failures[_SHOWN:] and not as_json:
            warn(f"  `maskid runs show {run} --json` lists them all.")
    if as_json:
        click.echo(json.dumps(exports.overview(found)))
    else:
        facts = wording.facts(found)
        click.echo(f"Run {run}: {facts['Dataset']}, {facts['Protocol']}, {facts['Trials']} trials\n")
        _print_table(wording.metrics_table(found.results, found.pairs))
        click.echo(f"\n{wording.FOOTNOTE}")
    if export:
        exports.write_all(found, export)


@click.group(invoke_without_command=True)
@click.pass_context
def runs(context: click.Context) -> None:
    """List evaluation runs, or act on one."""
    if context.invoked_subcommand:
        return
    rows = [
        {
            "Run": str(run.id),
            "Dataset": run.row.title,
            "Protocol": str(run.settings.protocol),
            "Methods": ", ".join(run.settings.methods),
            "Status": run.row.status,
        }
        for run in _runs().all()
    ]
    _print_table(rows) if rows else warn("There are no runs yet. See `maskid evaluate --help`.")


run_argument = click.argument("run", type=click.IntRange(1, 2**62))


@runs.command()
@run_argument
@json_option
@export_option
def show(run: int, as_json: bool, export: Path | None) -> None:
    """Print or export a finished run."""
    _show(_runs(), run, as_json, export)


@runs.command()
@run_argument
@json_option
@export_option
def resume(run: int, as_json: bool, export: Path | None) -> None:
    """Carry on with a run that was cancelled or interrupted."""
    store = _runs()
    store.execute(run, progress=ProgressBars())
    _show(store, run, as_json, export)


@runs.command()
@run_argument
def cancel(run: int) -> None:
    """Stop a run. It can be resumed."""
    _runs().cancel(run)


@runs.command()
@run_argument
def delete(run: int) -> None:
    """Delete a run, with its cached vectors and uploaded photos."""
    _runs().delete(run)


@runs.command()
@run_argument
@click.option("--method", help="One of the run's methods; by default its first.")
def calibrate(run: int, method: str | None) -> None:
    """Set live identification's thresholds from a run's people."""
    _runs().apply_calibration(run, method)
    click.echo(f"Identification with that network now uses the calibration of run {run}.")
