import csv
import io
import time

import cv2
import pytest

from maskid.errors import InputError
from maskid.media.images import encode_jpeg
from maskid.review import export, grouping, verdicts
from maskid.review.recording import record
from maskid.store import people, sightings
from maskid.store import verdicts as figures
from maskid.store.sightings import Filter
from tests.helpers import bytes_under


def see(gallery, rgb, source="upload", when=None):
    """Identify and record a photo's largest face. Returns the sighting."""
    record(gallery, gallery.identify(rgb)[:1], source, when)
    return sightings.get(gallery.db, [max(sightings.listed(gallery.db, Filter()))])[0]


def name_of(gallery, rgb):
    return gallery.identify(rgb)[0].name


def softened(rgb):
    return cv2.GaussianBlur(rgb[:, ::-1], (0, 0), 1.2)


@pytest.fixture
def known(gallery, sitters):
    gallery.enroll("First Sitter", sitters[0])
    gallery.enroll("Second Sitter", sitters[1])
    return gallery


def test_nothing_joins_the_gallery_without_a_verdict_and_undo_takes_it_back(known, sitters):
    sighting = see(known, sitters[0][:, ::-1])
    assert len(known.photos("First Sitter")) == 1
    verdicts.give(known, [sighting.id], "right", "admin")
    assert len(known.photos("First Sitter")) == 2
    verdicts.undo(known, [sighting.id], "other admin")
    assert len(known.photos("First Sitter")) == 1 and sightings.count(known.db, Filter(verdict="none")) == 1
    trail = [(line.who, line.verdict, line.truth) for line in figures.audit_trail(known.db)]
    assert trail == [("other admin", None, None), ("admin", "right", "First Sitter")]


def test_after_not_this_person_a_similar_photo_is_not_misnamed_again(known, sitters):
    """The softened mirror image stands in for a double."""
    double = softened(sitters[0])
    sighting = see(known, double)
    verdicts.give(known, [sighting.id], "stranger", "admin")
    assert name_of(known, double[2:, 2:]) is None and name_of(known, sitters[0]) == "First Sitter"
    assert figures.confused_pairs(known.db) == [("First Sitter", None, 1)]
    assert figures.troublesome_photos(known.db) == {known.photos("First Sitter")[0].id: 1}
    verdicts.undo(known, [sighting.id], "admin")
    assert name_of(known, double[2:, 2:]) == "First Sitter"


def test_recurring_unknowns_are_grouped_and_enrolled_at_once(known, sitters, astronaut):
    ids = [see(known, rgb).id for rgb in (astronaut, sitters[2], softened(astronaut))]
    (group,) = grouping.recurring_unknowns(known)
    assert sorted(group) == ids[::2]
    with pytest.raises(InputError, match="not enrolled"):
        verdicts.give(known, group, "someone else", "admin", "Eileen Collins", learn=False)
    verdicts.give(known, group, "someone else", "admin", "Eileen Collins")
    assert name_of(known, astronaut[:, ::-1]) == "Eileen Collins" and grouping.recurring_unknowns(known) == []


def test_filters_figures_preview_and_export(known, sitters, astronaut):
    known.rename("First Sitter", "=1+1")
    named, stranger = see(known, sitters[0], "live", time.time() - 86400), see(known, astronaut)
    assert sightings.listed(known.db, Filter(source="live", person=named.named, masked=False)) == [named.id]
    assert sightings.listed(known.db, Filter(since=time.time() - 60)) == [stranger.id]
    verdicts.give(known, [named.id, stranger.id], "right", "admin", learn=False)
    assert list(figures.daily(known.db, 0).values()) == [
        figures.Tally(1, 1, 0, 0, 0),
        figures.Tally(0, 0, 0, 1, 0),
    ]
    assert figures.at_rate(known.db, 0.01) == (1, figures.Tally(1, 1, 0, 1, 0))
    assert figures.at_rate(known.db, 1.0) == (2, figures.Tally(1, 1, 0, 1, 1))
    rows = list(csv.DictReader(io.StringIO(export.sightings_csv(known.db, Filter()).decode("utf-8-sig"))))
    assert [(row["name"], row["verdict"], row["reviewer"]) for row in rows] == [
        ("'=1+1", "right", "admin"),
        ("", "stranger", "admin"),
    ]


def test_sightings_expire_by_age_and_size_and_can_be_turned_off(known, sitters):
    faces = known.identify(sitters[0])[:1]
    record(known, faces, "live", time.time() - 31 * 86400)
    assert sightings.count(known.db, Filter()) == 0
    first, second = see(known, sitters[0]), see(known, sitters[1])
    sightings.expire(known.db, 30, (first.size + second.size - 1) / 10**6)
    known.configure(record_sightings=False)
    record(known, faces, "live")
    assert sightings.listed(known.db, Filter()) == [second.id]


def test_forgetting_removes_every_trace_from_the_bytes(known, sitters, data):
    person, (photo,) = people.find(known.db, "First Sitter"), known.photos("First Sitter")
    theirs, confirmed, other = (see(known, rgb) for rgb in (softened(sitters[0]), sitters[0][3:], sitters[1]))
    late = known.identify(sitters[0])[:1]
    verdicts.give(known, [confirmed.id], "right", "admin")
    ((vector,),) = known.db.rows("SELECT descriptor FROM descriptors WHERE photo = ?", photo.id)
    traces = [b"First Sitter", vector[50:90], *(one.jpeg[2000:2040] for one in (photo, theirs, confirmed))]
    assert all(trace in bytes_under(data) for trace in traces)
    known.forget("First Sitter")
    record(known, late, "live")
    assert not any(trace in bytes_under(data) for trace in traces)
    (left,) = sightings.get(known.db, sightings.listed(known.db, Filter()))
    assert left.id == other.id and person not in left.candidates and left.scores == other.scores[:1]
    assert figures.audit_trail(known.db) == [] and name_of(known, encode_jpeg(sitters[1])) == "Second Sitter"
