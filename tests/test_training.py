"""Whole training runs on CelebA from the reference pack, and the page that shows them."""

import shutil

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from maskid.arrays import unit
from maskid.cli import main
from maskid.digests import sha256_of
from maskid.errors import InputError
from maskid.faces.landmarks import typical_landmarks
from maskid.masks.synthesis import wear_random
from maskid.matching.methods import METHODS
from maskid.matching.reference import known_calibration
from maskid.media.folders import walk
from maskid.media.images import read_rgb
from maskid.models.pack import load_pack
from maskid.training.recipe import Recipe
from maskid.training.record import read_record
from tests.browser import chromium, dashboard, settle, visitor
from tests.helpers import copy_people

torch = pytest.importorskip("torch")

from maskid.training import faces, loop, run, targets  # noqa: E402
from maskid.training.augment import to_input  # noqa: E402
from maskid.training.halves import split_head  # noqa: E402
from maskid.training.network import Network  # noqa: E402


@pytest.fixture(scope="module")
def small(research, tmp_path_factory):
    return copy_people(research / "data" / "celeba", tmp_path_factory.mktemp("small"), 12)


@pytest.fixture(scope="module")
def trained(research, pack, tmp_path_factory):
    """About half a minute of training on two cores."""
    folder = tmp_path_factory.mktemp("trained")
    dataset = copy_people(research / "data" / "celeba", folder / "people", 150)
    run.train(dataset, folder / "pack", pack, Recipe(epochs=7, batch=32), device="cpu")
    return folder / "pack"


@pytest.fixture(scope="module")
def strangers(research):
    return [read_rgb(path) for path in walk(research / "data" / "celeba")[-240::4]]


def command(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


def test_edgeface_runs_in_torch_as_in_onnxruntime_and_splits_closely(pack, strangers):
    model, x = onnx.load(pack.recogniser.path), to_input(torch.from_numpy(np.stack(strangers[:8])))
    expected = pack.recogniser.run(strangers[:8])[:, 0]
    with torch.no_grad():
        np.testing.assert_allclose(Network(model)(x)[0], expected, atol=1e-4)
        assert torch.cosine_similarity(Network(split_head(model))(x)[0], torch.tensor(expected)).mean() > 0.9


def test_a_short_run_learns_to_see_past_a_mask(trained, pack, strangers):
    rng, student = np.random.default_rng(0), load_pack(trained).recogniser
    crops = strangers + [wear_random(crop, typical_landmarks(), rng) for crop in strangers]
    untrained = Network(split_head(onnx.load(pack.recogniser.path)))
    before = targets.embed(untrained, to_input(torch.from_numpy(np.stack(crops)))).numpy()
    taught, after = pack.recogniser.embed(crops), unit(student.run(crops))

    def lead(vectors):
        """How much more a masked face resembles its bare twin than the other bare faces."""
        bare, masked = np.split(vectors, 2)
        return (masked * bare).sum(1).mean() - masked.mean(0) @ bare.mean(0)

    assert lead(after[:, 1]) > lead(before[:, 1]) + 0.05
    assert lead(after[:, 0]) > lead(taught) + 0.02
    assert (after[:, 0] * taught).sum(1)[: len(strangers)].mean() > 0.95
    history = read_record(trained).history
    assert history[-1].teacher_loss < 0.7 * history[0].teacher_loss
    assert sum(point.held_out is not None for point in history) == 4


def test_the_output_is_a_complete_pack_with_no_faces_in_it(trained, pack):
    files = {path.name for path in trained.iterdir()}
    assert files == {"det_500m.onnx", "uln.onnx", "calibration.json", "training.json"}
    assert sha256_of(pack.recogniser.path) == pack.recogniser.sha256
    for method in ("default", "arcface", "uln"):
        calibration = known_calibration(METHODS[method].describer(load_pack(trained)))
        assert 0.05 < calibration.bare.sd < 0.13
        assert calibration.bare != calibration.mixed


def test_held_out_people_are_not_trained_on(research):
    training, held_out = faces.split_people(research / "data" / "celeba", 1000)
    assert not {path.parent for _, path in training} & {path.parent for _, path in held_out}
    assert len(training) > 8 * len(held_out) > 7000


def test_an_interrupted_run_resumes_to_the_same_weights(small, pack, tmp_path):
    recipe, steps = Recipe(epochs=1.5, batch=8), []

    def interrupt(label, done, total):
        if label == "Training the student":
            steps.append(done)
            if len(steps) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.train(small, tmp_path / "resumed", pack, recipe, interrupt, "cpu")
    with pytest.raises(InputError, match="unfinished run"):
        run.train(small, tmp_path / "resumed", pack, Recipe())
    shutil.copytree(tmp_path / "resumed", tmp_path / "damaged")
    (tmp_path / "damaged" / ".checkpoint" / "student.pt").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="--restart"):
        run.train(small, tmp_path / "damaged", pack, recipe)
    run.train(small, tmp_path / "resumed", pack, recipe, interrupt, "cpu")
    run.train(small, tmp_path / "damaged", pack, recipe, device="cpu", restart=True)
    assert steps == sorted(set(steps))  # no step was repeated
    assert sha256_of(tmp_path / "resumed" / "uln.onnx") == sha256_of(tmp_path / "damaged" / "uln.onnx")


def test_the_schedule_follows_the_clock(small, pack, tmp_path, monkeypatch):
    """Each step takes ten seconds on a clock that otherwise stands still."""
    now, rates, step = [0.0], [], run.Learner.step

    def slow_step(learner, batch, position):
        now[0] += 10
        rates.append(learner.recipe.rate_at(position))
        return step(learner, batch, position)

    clock = type("Clock", (), {"monotonic": staticmethod(lambda: now[0])})
    for module in (run, loop, faces, targets):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(run.Learner, "step", slow_step)
    record = run.train(small, tmp_path / "pack", pack, Recipe(minutes=1, batch=4), device="cpu")
    assert (record.samples, record.seconds) == (6 * 4, 60)
    assert rates[-1] < 0.2 * max(rates)


def test_the_command_on_photos_without_landmarks_says_when_nothing_was_gained(research, tmp_path):
    dataset = copy_people(research / "data" / "faces96", tmp_path / "people", 11)
    (next(dataset.iterdir()) / "broken.jpg").write_text("not a photo")
    options = ["--epochs", 0.1, "--rate", 1e-9, "--landmarks", tmp_path / "missing.dat"]
    result = command(dataset, "--out", tmp_path / "pack", *options)
    assert result.exit_code == 0
    assert "no better than its teacher" in result.stdout
    assert "typical face" in result.stderr
    assert "broken.jpg" in result.stderr


def test_the_papers_recipe_trains_a_teacher_first(small, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_VALIDATE_EVERY", 100)
    options = ["--from-scratch", "uln", "--epochs", 0.2, "--batch", 4, "--rate", 0.001]
    assert command(small, "--out", tmp_path / "pack", *options).exit_code == 0
    record = read_record(tmp_path / "pack")
    assert list(dict.fromkeys(point.stage for point in record.history)) == ["teacher", "student"]
    crop = read_rgb(walk(small)[0])
    assert load_pack(tmp_path / "pack").recogniser.run([crop]).shape == (1, 2, 128)
    assert load_pack(record.teacher_pack(tmp_path / "pack")).recogniser.run([crop]).shape == (1, 1, 128)


def test_mistakes_are_explained_and_nothing_is_overwritten(small, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "mine.txt").write_text("mine")
    for arguments, said in (
        ([tmp_path / "nowhere", "--out", tmp_path / "new"], "no folder"),
        ([next(small.iterdir()), "--out", tmp_path / "new"], "at least 10 people"),
        ([small, "--out", tmp_path / "full"], "not empty"),
        ([small, "--out", tmp_path / "full" / "mine.txt"], "mine.txt"),
        ([small, "--out", tmp_path / "new", "--device", "abacus"], "no device"),
        ([small, "--out", tmp_path / "new", "--no-teacher-loss", "--no-recognition-loss"], "Keep the"),
        ([small, "--out", tmp_path / "new", "--models", "dlib"], "ONNX"),
    ):
        result = command(*arguments)
        assert result.exit_code == 1
        assert said in result.output
    assert not (tmp_path / "new").exists()
    assert [path.read_text() for path in (tmp_path / "full").iterdir()] == ["mine"]


def test_the_page_shows_curves_and_compares_with_the_teacher(trained, small, data):
    with dashboard() as url, chromium() as browser, visitor(browser, f"{url}/training") as page:
        expect(page.get_by_text("maskid train DATASET")).to_be_visible()
        shutil.copytree(trained, data / "models" / "mine")
        page.reload()
        expect(page.get_by_text(read_record(trained).verdict)).to_be_visible()
        expect(page.get_by_test_id("stPlotlyChart")).to_have_count(3)
        page.get_by_role("tab", name="Compare with the teacher").click()
        settle(page)
        page.get_by_text("Folder on the server").click()
        page.get_by_role("textbox", name="Folder", exact=True).fill(str(small))
        page.get_by_role("button", name="Read this folder").click()
        page.get_by_role("button", name="Compare").click()
        expect(page.get_by_text("Fixed and broken")).to_be_visible()
