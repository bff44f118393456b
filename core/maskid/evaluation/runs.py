"""`Runs`, the front door of evaluation: start, follow, cancel, resume, read and delete."""

import json
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from maskid.errors import InputError, MaskidError
from maskid.evaluation.dataset import Dataset, read_dataset
from maskid.evaluation.describing import Pipeline, pack_hash
from maskid.evaluation.job import Cancelled, Job
from maskid.evaluation.records import Result, RunSettings, Sample, Source, Trial
from maskid.evaluation.uploads import Uploads
from maskid.gallery import Gallery
from maskid.matching.calibration import Calibration
from maskid.matching.methods import METHODS
from maskid.models.pack import Pack, load_pack
from maskid.progress import Progress, silent
from maskid.store import runs

_STOP_WAIT = 60


@dataclass(frozen=True)
class Run:
    """``row.status`` is running, interrupted (its program died), cancelled, failed or done."""

    row: runs.RunRow
    source: Source
    settings: RunSettings

    @property
    def id(self) -> int:
        return self.row.id


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a finished run found. ``results`` and ``trials`` are by method."""

    run: Run
    samples: Sequence[Sample]
    results: dict[str, Result]
    trials: dict[str, list[Trial]]

    @property
    def pairs(self) -> bool:
        return self.run.settings.protocol == "pairs"

    @property
    def failures(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.problem]


class Runs:
    """The runs in a gallery's store. The gallery's people are neither read nor changed.

    New runs belong to ``user``. With ``own_only``, everyone else's are out of reach.
    """

    def __init__(self, gallery: Gallery, user: str = "", own_only: bool = False) -> None:
        self._gallery, self._db, self._user = gallery, gallery.db, user
        self._owner = user if own_only else None
        self._data = gallery.db.path.parent
        self.uploads = Uploads(self._data)

    def evaluate(
        self, dataset: str | Path | Source, settings: RunSettings | None = None, progress: Progress = silent
    ) -> Findings:
        """Run on a folder from start to finish."""
        read = read_dataset(dataset if isinstance(dataset, Source) else Source.of(dataset), progress)
        run = self.create(read, settings or RunSettings(), progress=progress)
        self.execute(run, read, progress)
        return self.findings(run)

    def create(
        self, dataset: Dataset, settings: RunSettings, title: str = "", progress: Progress = silent
    ) -> int:
        """Record a run with every choice settled. `execute` or `start` carries it out."""
        pack = load_pack(settings.models or str(self._gallery.settings.models), progress)
        settings = replace(settings, models=pack.source, protocol=settings.protocol or dataset.protocols[0])
        if settings.protocol == "pairs" and dataset.pairs_problem:
            raise InputError(dataset.pairs_problem)
        if settings.pair_masks != "neither" and settings.protocol != "pairs":
            raise InputError("Masking one or both faces of a pair needs the pairs protocol.")
        for method in settings.methods:
            METHODS[method].describer(pack, progress)
        source, chosen = (json.dumps(asdict(record)) for record in (dataset.source, settings))
        title = (title or Path(dataset.source.folder).name).encode(errors="replace").decode()
        run = runs.create(self._db, self._user, title, source, chosen, pack_hash(pack), dataset.fingerprint)
        self.uploads.remove_abandoned(self._folders_in_use())
        return run

    def execute(self, run: int, dataset: Dataset | None = None, progress: Progress = silent) -> None:
        """Carry out a new run, or resume one. ``dataset`` saves reading it again."""
        self._work(self.get(run), self._claim(run), dataset, progress)

    def start(self, run: int, dataset: Dataset | None = None) -> None:
        """`execute` in the background. Its progress and any failure show in `get`."""
        record, lock = self.get(run), self._claim(run)

        def work() -> None:
            try:
                with suppress(MaskidError):
                    self._work(record, lock, dataset, silent)
            except Exception:
                logging.getLogger(__name__).exception("Run %s failed", run)

        threading.Thread(target=work, name=f"run {run}", daemon=True).start()

    def _claim(self, run: int) -> BaseFileLock:
        lock = self._lock(run)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise InputError(f"Run {run} is still at work. Try again when it has stopped.") from None
        runs.set_status(self._db, run, "running", "Starting")
        return lock

    def _work(self, run: Run, lock: BaseFileLock, dataset: Dataset | None, progress: Progress) -> None:
        try:
            if run.row.status != "done":
                dataset = dataset or read_dataset(run.source, progress)
                if dataset.fingerprint != run.row.fingerprint:
                    raise InputError(f"The dataset has changed since run {run.id} began. Start a new run.")
                self._job(run, progress).carry_out(dataset)
        except Cancelled:
            raise
        except Exception as error:
            said = str(error) if isinstance(error, MaskidError) else f"Unexpected fault: {error!r}"
            runs.set_status(self._db, run.id, "failed", said.encode(errors="replace").decode())
            raise
        finally:
            lock.release()

    def _job(self, run: Run, progress: Progress) -> Job:
        return Job(self._db, run.id, Path(run.source.folder), self._pack(run), run.settings, progress)

    def _pack(self, run: Run) -> Pack:
        pack = load_pack(str(run.settings.models))
        if pack_hash(pack) != run.row.pack_hash:
            raise InputError(f"The pack {pack.name} has changed since run {run.id} began. Start a new run.")
        return pack

    def _lock(self, run: int) -> BaseFileLock:
        """Held while a run works. The system frees it when the program dies, which is how a crash shows."""
        (self._data / "runs").mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._data / "runs" / f"{run}.lock", mode=0o600, thread_local=False)

    def _record(self, row: runs.RunRow) -> Run:
        if row.status == "running":
            with suppress(Timeout), self._lock(row.id).acquire(blocking=False):
                row = next(iter(runs.find(self._db, row.id)), row)  # it may have just ended
                row = replace(row, status="interrupted") if row.status == "running" else row
        return Run(row, Source(**json.loads(row.source)), RunSettings.from_json(row.settings))

    def all(self) -> list[Run]:
        """Newest first."""
        return [self._record(row) for row in runs.find(self._db, owner=self._owner)]

    def get(self, run: int) -> Run:
        if rows := runs.find(self._db, run, self._owner):
            return self._record(rows[0])
        raise InputError(f"There is no run {run}.")

    def cancel(self, run: int) -> None:
        runs.set_status(self._db, self.get(run).id, "cancelled")

    def delete(self, run: int) -> None:
        """Delete a run, with its cached vectors and uploaded photos unless another run uses them."""
        folder = self.get(run).source.folder
        self.cancel(run)
        lock = self._lock(run)
        try:
            with lock.acquire(timeout=_STOP_WAIT):
                if self._folders_in_use().count(folder) == 1:
                    self.uploads.remove(folder)
                runs.delete(self._db, run)
        except Timeout:
            raise InputError(f"Run {run} is still stopping. Try again in a moment.") from None
        with suppress(OSError):
            Path(lock.lock_file).unlink()

    def discard(self, folder: str | Path) -> None:
        """Delete an upload, unless a run uses it."""
        if str(folder) not in self._folders_in_use():
            self.uploads.remove(folder)

    def _folders_in_use(self) -> list[str]:
        return [json.loads(row.source)["folder"] for row in runs.find(self._db)]

    def results(self, run: int) -> dict[str, Result]:
        """By method, in the order that they were asked for."""
        with self._db.transaction():
            record, saved = self.get(run), runs.results(self._db, run)
        if not saved:
            raise InputError(f"Run {run} has no results: its status is {record.row.status}.")
        return {method: Result.from_json(saved[method]) for method in record.settings.methods}

    def findings(self, run: int) -> Findings:
        with self._db.transaction():
            record, results, samples = self.get(run), self.results(run), runs.samples(self._db, run)
            trials = {method: runs.trials(self._db, run, method) for method in results}
        made = {method: [*map(Trial._make, rows)] for method, rows in trials.items()}
        return Findings(record, [*map(Sample._make, samples)], results, made)

    def with_sweeps(self, run: int, progress: Progress = silent) -> Findings:
        """`findings`, after sweeping K for each method that votes. Sweeps are kept once made."""
        found = self.findings(run)
        for method, result in found.results.items():
            if METHODS[method].texture and not found.pairs and not result.sweep:
                sweep = self._job(found.run, progress).sweep(found.samples, method)
                found.results[method] = replace(result, sweep=sweep)
                runs.replace_result(self._db, run, method, found.results[method].to_json())
        return found

    def pipeline(self, run: Run) -> Pipeline:
        """What shows a run's photos as it saw them."""
        return Pipeline(Path(run.source.folder), self._pack(run), run.settings.aligned, run.settings.seed)

    def apply_calibration(self, run: int, method: str | None = None) -> None:
        """Set live identification's thresholds, for this network, from the scores of a run's people."""
        results = self.results(run)
        result = results.get(method or next(iter(results)))
        if self._owner is not None:
            raise InputError("Only an administrator can apply a calibration.")
        if result is None:
            raise InputError(f"Run {run} did not use the method {method}.")
        if result.calibration is None:
            raise InputError("A calibration needs faces of at least five people.")
        self._gallery.apply_calibration(result.vector_space, Calibration.from_json(result.calibration))
