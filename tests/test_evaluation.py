"""Whole runs, with real faces, models and a real store."""

import csv
import hashlib
import http.server
import json
import shutil
import subprocess
import sys
import tarfile
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

from maskid import Gallery, InputError, Voting
from maskid.cli import main
from maskid.evaluation import job, lfw
from maskid.evaluation.dataset import read_dataset
from maskid.evaluation.describing import NO_FACE, Pipeline
from maskid.evaluation.mistakes import compare
from maskid.evaluation.records import RunSettings, Source
from maskid.evaluation.runs import Runs
from maskid.media import samples
from maskid.media.images import encode_png
from maskid.models.catalogue import ModelFile
from tests.evaluation_data import NAMES, write_dataset

SPLIT = RunSettings("split", aligned=True)


@pytest.fixture
def folder(tmp_path):
    return write_dataset(tmp_path / "set")


@pytest.fixture
def runs():
    return Runs(Gallery())


@pytest.fixture
def described(monkeypatch):
    """The samples that went through the networks."""
    seen, call = [], Pipeline.__call__
    monkeypatch.setattr(Pipeline, "__call__", lambda self, task: seen.append(task[0]) or call(self, task))
    return seen


def command(*arguments):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def in_store(data, text):
    return text.encode() in (data / "maskid.duckdb").read_bytes()


def test_a_probe_with_no_face_fails_and_is_listed(tmp_path, runs):
    source, root = write_dataset(tmp_path / "all", aligned=False), tmp_path / "set"
    for name in NAMES[:4]:
        for side, number in (("gallery", 1), ("probe", 2)):
            (root / side / name).mkdir(parents=True)
            shutil.copy(source / name / f"{number}.png", root / side / name)
    (root / "unknown").mkdir()
    shutil.copy(samples.astronaut(), root / "unknown")
    (root / "probe/Ada/wall.png").write_bytes(encode_png(np.full((99, 99, 3), 128, np.uint8)))
    (root / "probe/Ada/empty.png").touch()
    found = runs.evaluate(root)
    metrics = found.results["default"].metrics
    assert (metrics["rank_1"], metrics["named_right"], metrics["strangers_named"]) == (4 / 6, 4 / 6, 0)
    assert {one.path: one.problem == NO_FACE for one in found.failures} == {
        "probe/Ada/wall.png": True, "probe/Ada/empty.png": False
    }  # fmt: skip
    assert Gallery().people() == []


def test_a_run_repeats_exactly_and_a_new_k_needs_no_inference(folder, runs, described, tmp_path):
    settings = replace(SPLIT, methods=("default", "cnn-lbp"))
    first = runs.evaluate(folder, settings)
    assert sum(bool(sample.template) for sample in described) == 6
    described.clear()
    moved = folder.rename(tmp_path / "moved")
    second = runs.evaluate(moved, replace(settings, voting=Voting(k=1, distance="euclidean")))
    sweep = runs.with_sweeps(second.run.id).results["cnn-lbp"].sweep
    assert described == []
    assert len(sweep) == 15
    assert ("euclidean", 1, pytest.approx(second.results["cnn-lbp"].metrics["f1"])) in sweep
    assert ("inner", 5, pytest.approx(first.results["cnn-lbp"].metrics["f1"])) in sweep
    afresh = Runs(Gallery(tmp_path / "other")).evaluate(moved, first.run.settings)
    assert (afresh.samples, afresh.trials) == (first.samples, first.trials)
    assert afresh.results["default"].slices == first.results["default"].slices


def test_methods_score_the_same_together_and_alone(folder, runs, tmp_path):
    settings = replace(SPLIT, protocol="pairs", methods=("arcface", "cnn-lbp"))
    alone = Runs(Gallery(tmp_path / "other")).evaluate(folder, replace(settings, methods=("arcface",)))
    assert runs.evaluate(folder, settings).trials["arcface"] == alone.trials["arcface"]


def test_comparing_finds_what_was_fixed_and_broken(folder, runs):
    for side, numbers in (("gallery", "1"), ("probe", "23")):
        for name, number in ((name, number) for name in NAMES for number in numbers):
            (folder / side / name).mkdir(parents=True, exist_ok=True)
            (folder / name / f"{number}.png").rename(folder / side / name / f"{number}.png")
    right = runs.evaluate(folder, RunSettings(aligned=True))
    (folder / "gallery/Ada/1.png").write_bytes(b"damaged")
    wrong = runs.evaluate(folder, RunSettings(aligned=True))
    difference = compare(right, "default", wrong, "default")
    assert (difference.shared, difference.fixed) == (12, [])
    assert [right.samples[old.probe].person for old, _ in difference.broke] == ["Ada", "Ada"]
    assert len(compare(wrong, "default", right, "default").fixed) == 2


def test_cancel_then_resume(folder, runs, described, monkeypatch):
    monkeypatch.setattr(job, "SAVE_EVERY", 0)
    run = runs.create(read_dataset(Source.of(folder)), SPLIT)

    def cancel(label, done, total):
        if (label, done) == ("Looking at faces", 9):
            assert runs.get(run).row.status == "running"
            runs.cancel(run)

    with pytest.raises(job.Cancelled):
        runs.execute(run, progress=cancel)
    assert runs.get(run).row.status == "cancelled"
    (folder / "Ada/3.png").rename(folder.parent / "3.png")
    with pytest.raises(InputError, match="dataset has changed"):
        runs.execute(run)
    (folder.parent / "3.png").rename(folder / "Ada/3.png")
    described.clear()
    runs.execute(run)
    assert (runs.get(run).row.status, len(described)) == ("done", 18 + 6 - 8)


KILLED = """
import sys
from maskid import Gallery
from maskid.evaluation import job, records, runs
job.SAVE_EVERY = 0
def progress(label, done, total):
    if (label, done) == ("Describing faces", 10):
        print(flush=True), sys.stdin.read()
runs.Runs(Gallery()).evaluate(sys.argv[1], records.RunSettings("pairs", aligned=True), progress)
"""


def test_a_killed_run_resumes(folder, runs, described):
    with subprocess.Popen(
        [sys.executable, "-c", KILLED, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        assert runs.get(1).row.status == "running"
        with pytest.raises(InputError, match="still at work"):
            runs.execute(1)
        child.kill()
    assert "interrupted" in command("runs")
    assert json.loads(command("runs", "resume", 1, "--json"))["metrics"]["auc"] == 1
    assert len(described) == 18 - 8


def test_a_zip_is_evaluated_exported_and_deleted_without_trace(folder, data, tmp_path):
    archive = shutil.make_archive(tmp_path / "faces", "zip", tmp_path, "set")
    assert "6 people, 18 photos" in command("evaluate", archive, "--check")
    assert not list(data.glob("datasets/*"))
    printed = json.loads(command("evaluate", archive, "--aligned", "--json", "--export", tmp_path / "out"))
    assert {"accuracy", "f1", "f1_with_unknown"} <= printed["metrics"].keys()
    trials = list(csv.DictReader((tmp_path / "out/trials.csv").read_text("utf-8-sig").splitlines()))
    assert {row["probe_person"] for row in trials} == {*NAMES, "'=1+1"} - {"=1+1"}
    assert np.mean([row["rank"] == "1" for row in trials]) == printed["metrics"]["rank_1"]
    split = json.loads((tmp_path / "out/split.json").read_bytes())
    assert (len(split), {row["person"] for row in split}) == (18, set(NAMES))
    report = (tmp_path / "out/report.html").read_text("utf-8").partition("</head>")[2]
    assert "Confusion matrix" in report
    assert "<b>&" not in report
    assert " src=" not in report
    assert sys.platform == "win32" or not any(path.stat().st_mode & 0o077 for path in data.rglob("*.png"))
    assert in_store(data, split[0]["digest"])
    command("runs", "delete", printed["run"])
    assert not list(data.glob("datasets/*"))
    assert not in_store(data, split[0]["digest"])
    assert Gallery().db.value("SELECT count(*) FROM run_cache") == 0


def test_forgetting_reaches_runs_and_their_cache(folder, runs, data):
    name, gallery = NAMES[-1], Gallery()
    before = runs.evaluate(folder, replace(SPLIT, protocol="pairs"))
    gallery.enroll("quentin_forgettable", samples.astronaut())
    gallery.forget("quentin_forgettable")
    after = runs.findings(before.run.id)
    assert not in_store(data, name)
    assert not any(name in sample.path + sample.person for sample in after.samples)
    assert gallery.db.value("SELECT count(*) FROM run_cache") == 15
    assert after.results == before.results


def test_researchers_reach_only_their_own_runs_and_files(folder):
    gallery = Gallery()
    ann, bob = Runs(gallery, "ann", own_only=True), Runs(gallery, "bob", own_only=True)
    outside = shutil.copy(folder / "Ada/1.png", folder.parent / "private.png")
    (folder / "labels.csv").write_text(f"Ada/1.png,Ada\n{outside},Ada\n../private.png,Ada\n")
    found = ann.evaluate(folder, replace(SPLIT, protocol="pairs"))
    assert len(found.failures) == 2
    for sample in found.failures:
        with pytest.raises(InputError, match="missing"):
            ann.pipeline(found.run).picture(sample)
    assert (bob.all(), len(Runs(gallery).all())) == ([], 1)
    for act in (bob.findings, bob.delete, bob.cancel, bob.execute, ann.apply_calibration):
        with pytest.raises(InputError, match=r"no run|administrator"):
            act(found.run.id)
    ann.delete(found.run.id)
    assert (folder / "Ada/1.png").exists()


def test_a_calibration_reaches_live_identification(folder, runs):
    found = runs.evaluate(folder, replace(SPLIT, protocol="pairs"))
    fitted = found.results["default"].calibration
    assert Gallery().current().matcher.calibration.to_json() != fitted
    command("runs", "calibrate", found.run.id)
    assert Gallery().current().matcher.calibration.to_json() == fitted


def test_lfw_is_downloaded_and_unpacked(folder, runs, tmp_path, monkeypatch):
    assert [file.name for file in lfw.lfw_files()] == ["pairs.txt", "lfw.tgz"]
    with tarfile.open(tmp_path / "lfw.tgz", "w:gz") as tar:
        tar.add(folder, "lfw")
    (tmp_path / "pairs.txt").write_text("1\t1\nAda\t1\t2\nAda\t1\tO'Brien\t3\n")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        files = [
            ModelFile(
                name,
                hashlib.sha256((tmp_path / name).read_bytes()).hexdigest(),
                f"http://127.0.0.1:{server.server_port}/{name}",
            )
            for name in ("pairs.txt", "lfw.tgz")
        ]
        monkeypatch.setattr(lfw, "lfw_files", lambda: files)
        dataset = read_dataset(Source.of(lfw.download_lfw(runs.uploads)))
        assert (len(dataset.samples), len(dataset.pairs)) == (18, 2)
        (tmp_path / "lfw.tgz").write_bytes(b"cut short")
        with pytest.raises(InputError, match="LFW cannot be fetched"):
            lfw.download_lfw(runs.uploads)
        server.shutdown()


def test_mfr2_pairs(research, runs):
    found = runs.evaluate(research / "data/mfr2", RunSettings(methods=("default", "arcface")))
    default, plain = found.results.values()
    assert (len(found.trials["default"]), found.failures) == (848, [])
    assert plain.metrics["accuracy"] == pytest.approx(0.962, abs=0.01)
    assert default.metrics["accuracy"] > 0.9682
    assert sum(default.slices[name].trials for name in ("both bare", "one masked", "both masked")) == 848
