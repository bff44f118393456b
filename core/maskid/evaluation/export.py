"""A run's metrics, split and trials, as CSV or JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from maskid.evaluation.records import Trial
from maskid.evaluation.runs import Findings
from maskid.spreadsheets import to_csv

Rows = list[dict[str, object]]


def metric_rows(found: Findings) -> Rows:
    return [
        {"method": method, "slice": name, "trials": part.trials, "metric": metric, **asdict(figure)}
        for method, result in found.results.items()
        for name, part in result.slices.items()
        for metric, figure in part.figures.items()
    ]


def split_rows(found: Findings) -> Rows:
    return [sample._asdict() for sample in found.samples]


def trial_rows(found: Findings) -> Rows:
    def photo(column: str, number: int | None) -> dict[str, object]:
        sample = None if number is None else found.samples[number]
        return {f"{column}{suffix}": sample and getattr(sample, field) for suffix, field in _PHOTO_COLUMNS}

    def row(trial: Trial) -> dict[str, object]:
        decided = {"score": trial.score, "threshold": trial.threshold, "accepted": trial.accepted}
        if found.pairs:
            photos = photo("first", trial.probe) | photo("second", trial.best) | {"same": trial.genuine}
        else:
            photos = photo("probe", trial.probe) | photo("best", None if trial.score is None else trial.best)
            photos |= {"enrolled": trial.genuine, "rank": trial.rank}
            decided |= {"right_person_score": trial.own_score, "best_wrong_score": trial.rival_score}
        return photos | decided | {"outcome": trial.outcome}

    return [{"method": method} | row(trial) for method, trials in found.trials.items() for trial in trials]


_PHOTO_COLUMNS = (("", "path"), ("_person", "person"), ("_mask", "mask"))
TABLES: dict[str, Callable[[Findings], Rows]] = {
    "metrics": metric_rows,
    "split": split_rows,
    "trials": trial_rows,
}


def as_csv(rows: Rows) -> bytes:
    return to_csv(rows[0], (row.values() for row in rows))


def as_json(rows: Rows) -> bytes:
    return json.dumps(rows, ensure_ascii=False, indent=1).encode()


FORMATS = {"csv": as_csv, "json": as_json}


def overview(found: Findings) -> dict[str, object]:
    """What ``maskid evaluate --json`` prints. ``metrics`` are those of the first method."""
    row, results = found.run.row, found.results
    methods = {
        method: {
            "metrics": result.metrics,
            "intervals": {name: [figure.low, figure.high] for name, figure in result.figures.items()},
            "few_errors": [name for name, figure in result.figures.items() if figure.few],
            "slices": {
                name: {"trials": part.trials}
                | {metric: figure.value for metric, figure in part.figures.items()}
                for name, part in result.slices.items()
            },
            "milliseconds": result.milliseconds,
        }
        for method, result in results.items()
    }
    return {
        "run": row.id,
        "metrics": next(iter(results.values())).metrics,
        "trials": len(next(iter(found.trials.values()))),
        "failures": [{"file": one.path, "role": one.role, "error": one.problem} for one in found.failures],
        "methods": methods,
        "settings": asdict(found.run.settings),
        "pack_hash": row.pack_hash,
        "fingerprint": row.fingerprint,
    }


def write_all(found: Findings, folder: Path) -> None:
    """Every table in both formats, the overview, and the report."""
    from maskid.evaluation.report import html_report

    folder.mkdir(parents=True, exist_ok=True)
    for name, table in TABLES.items():
        rows = table(found)
        for suffix, encode in FORMATS.items():
            (folder / f"{name}.{suffix}").write_bytes(encode(rows))
    (folder / "run.json").write_text(json.dumps(overview(found), indent=1))
    (folder / "report.html").write_bytes(html_report(found))
