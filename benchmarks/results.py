"""Regenerates the tables of docs/results.md, with every method and baseline.

    python -m benchmarks.results [--uln PACK] [--slow] [--only timing mfr2 faces96 lfw]

It works in a store of its own, so nothing is cached at the start, and its rows share the cache. The first
LFW run is a whole `maskid evaluate` process, timed: run it on a quiet machine.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import research
from maskid.cli.terminal import ProgressBars
from maskid.evaluation.records import PAIR_MASKS, Result, RunSettings
from maskid.evaluation.runs import Runs
from maskid.evaluation.wording import with_interval
from maskid.gallery import Gallery
from maskid.matching.methods import METHODS
from maskid.parallel import WORKERS

DOCUMENT = Path(__file__).parents[1] / "docs" / "results.md"
UNTRAINED = tuple(name for name, method in METHODS.items() if method.views != "upper")
WITHOUT_VOTE = tuple(name for name in UNTRAINED if not METHODS[name].texture)
Rows = list[list[str]]


class Bench:
    def __init__(self, data: Path, uln: str | None, slow: bool) -> None:
        self.data, self._uln, self.slow = data, uln, slow
        self._runs = Runs(Gallery(data, research.pack_folder()))

    def results(
        self, dataset: str, methods: Sequence[str], protocol: str, masks: str = "neither"
    ) -> dict[str, Result]:
        """By the title of the method's row."""
        results: dict[str, Result] = {}
        packs = [(None, tuple(methods)), *([(self._uln, ("uln",))] if self._uln else [])]
        for models, names in packs:
            settings = RunSettings(protocol, names, models, pair_masks=masks)
            found = self._runs.evaluate(research.root() / "data" / dataset, settings, ProgressBars())
            results |= {f"`{name}`": result for name, result in found.results.items()}
            print(f"{dataset} {protocol}: {len(found.failures)} photos could not be used", file=sys.stderr)
        return results


def cells(result: Result | None, *metrics: str) -> list[str]:
    return [with_interval(result.figures[metric]) if result else "" for metric in metrics]


def mfr2(bench: Bench) -> Rows:
    real, pairs = bench.results("mfr2", UNTRAINED, "real"), bench.results("mfr2", WITHOUT_VOTE, "pairs")
    return [
        ["Method", "Pairs: accuracy", "Pairs: TAR at FAR 0.2%", "Real masks: rank 1", "Real masks: F1"],
        *(
            [
                name,
                *cells(pairs.get(name), "accuracy", "tar_at_far_0.002"),
                *cells(real[name], "rank_1", "f1"),
            ]
            for name in real
        ),
        ["Published: ULN", "96.82%", "92.45%", "", ""],
    ]


def faces96(bench: Bench) -> Rows:
    methods = [name for name in UNTRAINED if bench.slow or not METHODS[name].use_dlib]
    results = bench.results("faces96", methods, "split")
    return [
        ["Method", "Precision", "Recall", "F1", "F1, Unknown allowed"],
        *(
            [name, *cells(one, "precision", "recall", "f1", "f1_with_unknown")]
            for name, one in results.items()
        ),
        ["Published: CNN and LBP", "", "", "98–99%", ""],
    ]


def lfw(bench: Bench) -> Rows:
    methods = ["default", "arcface"] if bench.slow else ["default"]
    columns = [bench.results("lfw", methods, "pairs", masks) for masks in PAIR_MASKS]
    return [
        ["Method", "Bare", "One masked", "Both masked"],
        *([name, *(cells(column[name], "accuracy")[0] for column in columns)] for name in columns[0]),
        ["Published: ULN", "99.02%", "98.02%", "98.19%"],
    ]


def timed(bench: Bench, *options: str) -> list[str]:
    """The wall time, CPU time and peak memory of one `maskid evaluate` on LFW."""
    command = [sys.executable, "-m", "maskid", "evaluate", str(research.root() / "data" / "lfw"), *options]
    variables = {"MASKID_DATA": str(bench.data), "MASKID_MODELS": str(research.pack_folder())}
    start, peak, cpu = time.perf_counter(), 0, 0.0
    process = psutil.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.02)
    if process.returncode:
        sys.exit("maskid evaluate failed.")
    return [f"{time.perf_counter() - start:.1f} s", f"{cpu:.1f} s", f"{peak / 1e9:.2f} GB"]


def timing(bench: Bench) -> Rows:
    return [
        [f"`maskid evaluate` on LFW's 7,701 photos, {WORKERS} cores", "Time", "CPU time", "Peak memory"],
        ["Nothing cached", *timed(bench)],
        ["Again with another K", *timed(bench, "--k", "3")],
    ]


TABLES: dict[str, Callable[[Bench], Rows]] = {"timing": timing, "mfr2": mfr2, "faces96": faces96, "lfw": lfw}


def write(name: str, rows: Rows) -> None:
    """Put a table between its marker comments."""
    table = "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    print(table, flush=True)
    between = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    DOCUMENT.write_text(between.sub(lambda _: table, DOCUMENT.read_text("utf-8")), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--uln", help="a pack from `maskid train`, whose rows are added")
    parser.add_argument("--slow", action="store_true", help="add dlib on faces96, and arcface on LFW")
    parser.add_argument("--only", nargs="+", choices=list(TABLES), default=list(TABLES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        bench = Bench(Path(data), arguments.uln, arguments.slow)
        for name in (name for name in TABLES if name in arguments.only):
            start, cpu = time.perf_counter(), time.process_time()
            write(name, TABLES[name](bench))
            print(
                f"{name}: {time.perf_counter() - start:.0f} s, {time.process_time() - cpu:.0f} s of CPU here",
                file=sys.stderr,
            )


if __name__ == "__main__":
    main()
