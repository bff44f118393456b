"""Results in words and tables, the same in the terminal, the page and the report."""

from collections import Counter
from collections.abc import Mapping

from maskid.evaluation.records import Figure, Result
from maskid.evaluation.runs import Findings
from maskid.evaluation.summary import FEW_ERRORS

Table = list[dict[str, str]]

FOOTNOTE = (
    "Brackets hold 95% intervals, from resampling people. "
    f"† rests on fewer than {FEW_ERRORS} false accepts; rates far beyond the data are omitted."
)
_TITLES = {
    "f1": "F1",
    "auc": "AUC",
    "eer": "EER",
    "named_right": "Named correctly",
    "named_wrong": "Given a wrong name",
    "strangers_named": "Strangers given a name",
}
_BY_SLICE = ("accuracy", "f1", "named_right", "named_wrong", "strangers_named", "auc", "eer")


def title_of(metric: str, pairs: bool) -> str:
    stem, _, number = metric.rpartition("_")
    if stem == "tar_at_far":
        return f"TAR at FAR {100 * float(number):g}%"
    if stem == "identified_at_false_alarm":
        return f"Identified at {100 * float(number):g}% false alarms"
    if stem == "rank":
        return f"Rank {number}"
    if metric.endswith("_with_unknown"):
        return f"{title_of(metric.removesuffix('_with_unknown'), pairs)}, Unknown allowed"
    return "Ten-fold accuracy" if pairs and metric == "accuracy" else _TITLES.get(metric, metric.capitalize())


def with_interval(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return f"{figure.value:.2%}{'†' * figure.few} ({100 * figure.low:.1f}–{100 * figure.high:.1f})"


def headlines(result: Result, pairs: bool) -> list[str]:
    """The four figures to read first."""
    if pairs:
        wanted = ["accuracy", "tar_at_far_0.002", "auc", "eer", "f1"]
    elif "strangers_named" in result.figures:
        wanted = ["f1_with_unknown", "rank_1", "named_right", "strangers_named"]
    else:
        wanted = ["f1", "f1_with_unknown", "rank_1", "named_wrong"]
    return [metric for metric in wanted if metric in result.figures][:4]


def metrics_table(results: Mapping[str, Result], pairs: bool) -> Table:
    """A row for each metric and a column for each result."""
    metrics = dict.fromkeys(
        name for one in results.values() for name in [*headlines(one, pairs), *one.figures]
    )
    return [
        {"Metric": title_of(metric, pairs)}
        | {name: with_interval(result.figures.get(metric)) for name, result in results.items()}
        for metric in metrics
    ]


def slices_table(result: Result, pairs: bool) -> Table:
    metrics = [metric for metric in _BY_SLICE if metric in result.figures]
    return [
        {"Slice": name, "Trials": f"{part.trials:,}"}
        | {title_of(metric, pairs): with_interval(part.figures.get(metric)) for metric in metrics}
        for name, part in result.slices.items()
    ]


def times_table(results: Mapping[str, Result]) -> Table:
    return [
        {"Method": method}
        | {f"{stage.capitalize()}, ms": f"{time:.2f}" for stage, time in one.milliseconds.items()}
        for method, one in results.items()
    ]


def failures_table(found: Findings) -> Table:
    return [{"File": one.path, "Role": one.role, "Problem": one.problem} for one in found.failures]


def facts(found: Findings) -> dict[str, str]:
    """What was run on what: all that is needed to repeat it."""
    row, settings = found.run.row, found.run.settings
    roles = Counter(sample.role for sample in found.samples)
    listed = {
        "Dataset": row.title,
        "Dataset fingerprint": row.fingerprint,
        "Protocol": str(settings.protocol),
        "Trials": f"{len(found.trials[settings.methods[0]]):,}",
        "People": f"{len({sample.person for sample in found.samples}):,}",
        "Photos": ", ".join(f"{count:,} {role}" for role, count in roles.items()),
        "Synthetic masks": f"{sum(bool(sample.template) for sample in found.samples):,}",
        "Photos that could not be used": f"{len(found.failures):,}",
        "Seed": str(settings.seed),
        "Pack": str(settings.models).replace("\\", "/").rpartition("/")[2],
        "Pack hash": row.pack_hash,
        "Detection": "skipped: aligned crops" if settings.aligned else "on",
    }
    if not found.pairs:
        voting, rates = settings.voting, {method: settings.rate_for(method) for method in settings.methods}
        listed["False-alarm setting"] = ", ".join(
            f"{method}: {f'{100 * rate:g}%' if rate else 'Da and Dn alone'}" for method, rate in rates.items()
        )
        listed["Voting"] = (
            f"K {voting.k}, {voting.distance} distance, Da {voting.da}, Dn {voting.dn}, T {voting.rounds}, "
            f"P {voting.points}, R {voting.radius:g}"
        )
    notes = Counter(sample.note for sample in found.samples if sample.note)
    return listed | {note.rstrip("."): f"{count:,} photos" for note, count in notes.items()}
