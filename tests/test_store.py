"""Nothing acknowledged is lost: to a kill, a full disk, other writers, or a newer format."""

import gzip
import multiprocessing
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

import duckdb
import pytest

from maskid import Gallery, StoreError
from maskid.evaluation import export
from maskid.evaluation.records import RunSettings
from maskid.evaluation.runs import Runs
from maskid.media.images import resize
from maskid.review import verdicts
from maskid.review.recording import record
from maskid.store import accounts, sightings, templates
from maskid.store.database import FILE_NAME, Database
from maskid.store.verdicts import audit_trail
from tests.browser import dashboard
from tests.helpers import bytes_under, maskid, save

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


def photo_counts(gallery):
    return {person.name: person.photos for person in gallery.people()}


def assert_whole(db):
    for query in (
        "SELECT id FROM people EXCEPT SELECT person FROM photos WHERE NOT lookalike",
        "SELECT person FROM photos EXCEPT SELECT id FROM people",
        "SELECT id FROM photos EXCEPT SELECT photo FROM descriptors",
        "SELECT photo FROM descriptors EXCEPT SELECT id FROM photos",
        "SELECT id FROM photos GROUP BY id HAVING count(*) > 1",
        "SELECT unnest(candidates) FROM sightings EXCEPT SELECT id FROM people",
        "SELECT id FROM sightings WHERE verdict IS NOT NULL EXCEPT SELECT sighting FROM audit",
    ):
        assert db.rows(query) == [], query


def work_until_killed(pipe, data, packs, dataset, rgb, seed):
    """Do random jobs. Before each, tell the parent the photo counts before it and after it."""
    rng, gallery = random.Random(seed), Gallery(data, packs[0])
    gallery.current()
    while True:
        before = photo_counts(gallery)
        job = (
            rng.choice(["enrol", "merge", "review", "forget", "re-embed", "evaluate"])
            if len(before) > 2
            else "enrol"
        )
        after, name = dict(before), f"Copy {rng.getrandbits(40):x}."
        one, other = rng.sample(sorted(before), 2) if len(before) > 2 else (None, None)
        if job == "enrol":
            after[name] = 2
        elif job == "merge":
            after[other] += after.pop(one)
        elif job == "review":
            after[one] += 1
        elif job == "forget":
            del after[one]
        pipe.send((job, before, after))
        photos = [rgb.copy(), rgb.copy()]
        for photo in photos:
            photo[60:70, 60:70] = [[[rng.randrange(256) for _ in range(3)] for _ in range(10)]]
        if job == "enrol":
            gallery.enroll(name, *photos)
        elif job == "merge":
            gallery.merge(one, other)
        elif job == "review":
            record(gallery, gallery.identify(photos[0]), "upload")
            verdicts.give(
                gallery, [max(sightings.listed(gallery.db, sightings.Filter()))], "someone else", "admin", one
            )
        elif job == "forget":
            gallery.forget(one)
        elif job == "re-embed":
            Gallery(gallery.db, packs[1]).current()
        else:
            Runs(gallery).evaluate(dataset, RunSettings(protocol="pairs", seed=seed))


def test_killed_at_200_random_moments(research, data, astronaut, sitters, tmp_path, monkeypatch):
    monkeypatch.setitem(
        sys.modules, "__main__", ModuleType("__main__")
    )  # or workers rerun an AppTest's script
    for person, rgb in enumerate(sitters[:3]):
        for side in (1, -1):
            save(rgb[:, ::side], tmp_path / "dataset" / str(person) / f"{side}.jpg")
    packs = [research / "models" / name for name in ("edgeface_xs", "edgeface_xxs")]
    context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    context.set_forkserver_preload([__name__, "sklearn.metrics"])
    rng, interrupted, allowed = random.Random(0), set(), [{}]
    for seed in range(200):
        ours, theirs = context.Pipe(duplex=False)
        face = resize(astronaut[20:230, 120:330], 0.7)
        worker = context.Process(
            target=work_until_killed, args=(theirs, data, packs, tmp_path / "dataset", face, seed)
        )
        worker.start()
        theirs.close()
        messages = [ours.recv()]
        time.sleep(rng.uniform(0, 0.15))
        assert worker.is_alive()
        worker.kill()
        worker.join()
        with pytest.raises(EOFError):
            while True:
                messages.append(ours.recv())
        assert messages[0][1] in allowed
        job, *allowed = messages[-1]
        interrupted.add(job)
        gallery = Gallery(data)
        assert photo_counts(gallery) in allowed, job
        assert_whole(gallery.db)
        if job == "forget" and photo_counts(gallery) == allowed[1]:
            assert (set(allowed[0]) - set(allowed[1])).pop().encode() not in bytes_under(data)
    assert len(interrupted) == 6


@posix
def test_a_full_disk_is_explained_and_loses_nothing(gallery, sitters, tmp_path):
    import resource

    gallery.enroll("First", sitters[0])
    photo = save(sitters[1], tmp_path / "second.png")
    for command in (["enroll", "--name", "Second", photo], ["backup", tmp_path / "backup"]):
        done = maskid(
            *command, check=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        )
        assert done.returncode == 1 and "is full" in done.stderr
    assert photo_counts(Gallery()) == {"First": 1} and not list(tmp_path.glob("backup*"))
    maskid("enroll", "--name", "Second", photo)
    assert photo_counts(gallery) == {"First": 1, "Second": 1}


@posix
def test_forgetting_with_no_room_to_rewrite_says_so_and_is_finished_later(gallery, data, sitters):
    import resource

    gallery.enroll("Kept", sitters[0])
    gallery.enroll("Unmistakable", sitters[1])
    room = 100_000, 100_000  # for the log of the deletion, but not for a copy of the store
    done = maskid(
        "forget",
        "Unmistakable",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room),
    )
    assert done.returncode == 1 and "stays in the file's bytes" in done.stderr and "is full" in done.stderr
    assert maskid("people").stdout == "Kept\t1\n" and b"Unmistakable" not in bytes_under(data)


def test_four_commands_write_beside_the_dashboard(data, astronaut, tmp_path):
    from playwright.sync_api import expect

    from tests.browser import chromium, visitor

    for writer in range(4):
        for person in range(2):
            save(
                astronaut[20 + writer : 230, 120 + person : 330],
                tmp_path / str(writer) / f"Copy {writer}{person}" / "1.png",
            )
    with dashboard() as url, chromium() as browser, visitor(browser, f"{url}/gallery") as page:
        writers = [
            subprocess.Popen([sys.executable, "-m", "maskid", "enroll", tmp_path / str(n)]) for n in range(4)
        ]
        while any(writer.poll() is None for writer in writers):
            page.reload()
            expect(page.get_by_text("Add people", exact=True)).to_be_visible()
        assert [writer.returncode for writer in writers] == [0] * 4
        page.reload()
        expect(page.get_by_text("8 people")).to_be_visible()
    assert_whole(Database(data))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:12288] + bytes(len(data))]
)
def test_a_damaged_store_is_refused_untouched_and_can_be_restored(data, tmp_path, damage):
    Database(data).backup(tmp_path / "backup")
    damaged = damage((data / FILE_NAME).read_bytes())
    (data / FILE_NAME).write_bytes(damaged)
    with pytest.raises(StoreError, match="maskid restore"):
        Gallery()
    assert (data / FILE_NAME).read_bytes() == damaged
    assert Database.restore(tmp_path / "backup", data).read_bytes() == damaged
    assert Gallery().people() == []


def test_a_newer_store_is_refused_untouched(data):
    Database(data).put("format", "99")
    before = (data / FILE_NAME).read_bytes()
    with pytest.raises(StoreError, match="Upgrade maskid"):
        Gallery()
    assert (data / FILE_NAME).read_bytes() == before


def test_a_store_that_another_tool_holds_is_explained(data):
    Database(data)
    with duckdb.connect(data / FILE_NAME):
        assert "Another program" in maskid("people", check=False).stderr


def released_store(name, data):
    """The only face is NASA's public-domain portrait. Never remake a file: add one for each new format."""
    data.mkdir()
    (data / FILE_NAME).write_bytes(gzip.decompress((Path(__file__).with_name("files") / name).read_bytes()))
    return Gallery()


def test_runs_of_the_first_format_open_whole(data, tmp_path):
    runs = Runs(released_store("format-1-runs.duckdb.gz", data))
    split, pairs = (runs.findings(run.id) for run in runs.all())
    assert (pairs.run.row.owner, len(pairs.samples), len(pairs.trials["default"])) == ("admin", 6, 12)
    assert split.results["default"].metrics["auc"] == 0.75 and split.results["cnn-lbp"].sweep
    export.write_all(split, tmp_path / "out")
    assert "Mirrored/" in (tmp_path / "out" / "split.csv").read_text("utf-8")


def test_a_store_of_the_first_format_opens_whole(data, astronaut):
    gallery = released_store("format-1.duckdb.gz", data)
    assert photo_counts(gallery) == {"Eileen Collins": 2} and gallery.settings.false_alarm_rate == 0.003
    assert gallery.identify(astronaut)[0].name == "Eileen Collins"
    assert [(line.who, line.verdict) for line in audit_trail(gallery.db)] == [("admin", "right")]
    assert sightings.count(gallery.db, sightings.Filter(verdict="right")) == 1
    assert [account.name for account in accounts.everyone(gallery.db)] == ["admin"]
    assert list(templates.load(gallery.db)) == ["Plain"]
    assert_whole(gallery.db)


@posix
def test_files_are_for_their_owner_only(gallery, data, astronaut, tmp_path):
    gallery.enroll("Eileen Collins", astronaut)
    gallery.db.backup(tmp_path / "backup")
    gallery.forget("Eileen Collins")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (data, tmp_path / "backup", *data.iterdir()))
