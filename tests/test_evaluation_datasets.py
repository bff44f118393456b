"""Layouts, tables and protocols. None of them opens a photo, so the files here only hold their own names."""

import contextlib
import unicodedata
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from maskid import Gallery, InputError
from maskid.evaluation.audit import audit
from maskid.evaluation.dataset import read_dataset
from maskid.evaluation.protocols import make_plan
from maskid.evaluation.records import RunSettings, Sample, Source
from maskid.evaluation.runs import Runs

PHOTOS = [f"{name}/{name}_000{number}.jpg" for name in ("Ada_King", "José", "Li") for number in (1, 2)]
PAIRS = "Ada_King\t1\t2\nJosé\t1\t2\nAda_King\t1\tLi\t2\n"


def read(folder, paths, inside="", **tables):
    files = {path: path.encode() for path in paths} | {
        name.replace("_", "."): text for name, text in tables.items()
    }
    for path, content in files.items():
        (folder / inside / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / inside / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_dataset(Source.of(folder))


def described(dataset):
    return sorted((one.person, one.role, one.mask) for one in dataset.samples)


def test_wrappers_and_clutter_make_no_difference(tmp_path):
    plain = read(tmp_path / "a", PHOTOS, pairs_txt=PAIRS)
    clutter = ["__MACOSX/Li/._Li_0001.jpg", "Li/Thumbs.db", "Li/.DS_Store", "README.txt", "../../preview.png"]
    decomposed = read(tmp_path / "b", [*PHOTOS, *clutter], "download/set", pairs_txt=PAIRS)
    (tmp_path / "b/download/set/José").rename(
        tmp_path / "b/download/set" / unicodedata.normalize("NFD", "José")
    )
    assert plain.fingerprint == decomposed.fingerprint == read_dataset(Source.of(tmp_path / "b")).fingerprint
    assert "preview.png" in decomposed.notes[0]
    (tmp_path / "a" / PHOTOS[0]).write_bytes(b"another photo")
    assert read_dataset(Source.of(tmp_path / "a")).fingerprint != plain.fingerprint


@pytest.mark.parametrize(
    "text",
    [
        "10\t300\n" + PAIRS,
        "My pairs\n\nname,first,second\n" + PAIRS.replace("\t", ",") + ",,,\n",
        PAIRS.replace("\t", "; ").replace("\n", ";\r\n").encode("cp1252"),
        PAIRS.replace("\t", "  ").replace("\n", "\r").upper().encode("utf-16"),
        PAIRS.replace("\t", " ").replace("_", " ").encode("utf-8-sig"),
        unicodedata.normalize("NFD", PAIRS).replace("1", "0001"),
        "".join(f"set\\{PHOTOS[a]},{PHOTOS[b].upper()}\n" for a, b in ((0, 1), (2, 3), (0, 5))),
    ],
)
def test_pairs_as_people_save_them(tmp_path, text):
    assert read(tmp_path, PHOTOS, pairs_txt=text).pairs == [(0, 1, True), (2, 3, True), (0, 5, False)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PAIRS + "Li 1\n", "Line 4 of pairs.txt"),
        ("", "lists no pairs"),
        ("Bo 1 2\nCy 1 2\n", "Most photos in pairs.txt are not in the dataset"),
    ],
)
def test_bad_pairs_are_refused(tmp_path, text, said):
    dataset = read(tmp_path / "set", PHOTOS, pairs_txt=text)
    assert len(make_plan(dataset.samples, (), RunSettings("split")).samples) == 6
    with pytest.raises(InputError, match=said):
        Runs(Gallery()).create(dataset, RunSettings())


def test_a_missing_photo_keeps_its_pair(tmp_path):
    dataset = read(tmp_path, PHOTOS, pairs_txt=PAIRS + "Li 1 9\n")
    assert dataset.pairs[-1].same
    assert len(make_plan(dataset.samples, (), RunSettings("split")).samples) == 6
    assert "Li, photo 9" in audit(dataset, decode=False).flaws[0].cases[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.binary(max_size=40) | st.lists(st.sampled_from([*'\n\t ,;"#1\0', "Li", "path", *PHOTOS])).map("".join)
)
def test_any_table_is_read_or_refused(tmp_path, content):
    for table in ("pairs_txt", "labels_csv"):
        with contextlib.suppress(InputError):
            assert len(read(tmp_path / table, PHOTOS, **{table: content}).samples) >= 2


@pytest.mark.parametrize(
    "text",
    [
        "path,person,mask,split\nimg/1.jpg,Ada,no,train\nimg/2.jpg,Ada,N95,test\nimg/3.jpg,Li,1,test\n",
        "Faces\n\nID;Name;Set;Masked;File\n"
        "1;Ada;Gallery;FALSE;1.JPG\n2;ada ;probe;n95;2.jpg\n3;Li;probe;yes;3.jpg",
        "path,person,mask,split\nimg/1.jpg,Ada,No.,train\nimg/2.jpg,Ａｄａ.,Ｎ９５,test.\nimg/3.jpg,Li,１,test\n",
        "C:\\d\\img\\1.jpg\tAda\tgallery\tbare\n./img/2.jpg\tAda\tprobe\tn95\nimg/3.jpg\tLi\tprobe\tmasked\n",
    ],
)
def test_a_csv_of_paths_and_labels(tmp_path, text):
    dataset = read(tmp_path, ["img/1.jpg", "img/2.jpg", "img/3.jpg"], labels_csv=text)
    assert described(dataset) == [
        ("Ada", "gallery", "bare"),
        ("Ada", "probe", "n95"),
        ("Li", "probe", "masked"),
    ]


def test_a_misspelt_split_is_refused(tmp_path):
    with pytest.raises(InputError, match="'galery'"):
        read(tmp_path, PHOTOS, labels_csv=f"path,person,split\n{PHOTOS[0]},Ada,galery\n")


def test_an_unrelated_table_does_not_rename_anyone(tmp_path):
    sizes = "file,width\n" + "".join(f"{path},250\n" for path in PHOTOS)
    assert described(read(tmp_path / "a", PHOTOS, sizes_csv=sizes)) == described(read(tmp_path / "b", PHOTOS))


def test_mask_labels_of_mfr2_and_comask20(tmp_path):
    mfr2 = read(tmp_path / "a", PHOTOS, labels_txt="Li, 1, no-mask\nLi, 2,  KN95\n")
    comask = read(tmp_path / "b", ["a/nomask_1.jpg", "a/2.jpg", "b/1_NoMask.jpg"])
    assert [one.mask for one in mfr2.samples] == ["", "", "", "", "bare", "kn95"]
    assert described(comask) == [("a", "", "bare"), ("a", "", "masked"), ("b", "", "bare")]
    assert comask.protocols[0] == "real"


def test_given_sides_and_their_flaws(tmp_path):
    paths = ["Gallery/Ada/1.jpg", "Gallery/Li_1.jpg", "probes/Ada/2.jpg", "probes/Bo/1.jpg", "unknown/9.jpg"]
    read(tmp_path, paths)
    for copy in paths[2:4]:
        (tmp_path / copy).write_bytes(paths[0].encode())
    dataset = read_dataset(Source.of(tmp_path))
    plan = make_plan(dataset.samples, (), RunSettings(dataset.protocols[0]))
    assert [(one.person, one.role) for one in plan.samples] == [
        ("Ada", "gallery"), ("Li", "gallery"), ("Ada", "probe"), ("Bo", "stranger"), ("unknown/9", "stranger")
    ]  # fmt: skip
    flaws = {flaw.title[:22]: len(flaw.cases) for flaw in audit(dataset).flaws}
    assert flaws == {
        "Files that cannot be r": 5, "People with one photo": 2,
        "The same photo under t": 1, "The same photo on both": 1
    }  # fmt: skip


def test_distractors_leave_out_the_datasets_own_people(tmp_path):
    read(tmp_path / "a", PHOTOS)
    read(tmp_path / "b", ["AdaKing/1.jpg", "Zed/1.jpg"])
    dataset = read_dataset(Source.of(tmp_path / "a", None, None, tmp_path / "b"))
    assert [one.person for one in dataset.samples if one.role == "distractor"] == ["Zed"]


@pytest.mark.parametrize("paths", [["notes.txt"], ["1.jpg", "2.jpg"], ["Ada/1.jpg", "Ada/2.jpg"]])
def test_too_little_is_refused(tmp_path, paths):
    with pytest.raises(InputError, match=r"no photos|two people"):
        read(tmp_path, paths)


CROWD = [Sample(f"{who}/{n}", str(who), f"{who}-{n}", mask="bare") for who in range(10) for n in range(20)]


def test_split_is_85_15_seeded_and_blind_to_order():
    plan = make_plan([*CROWD, CROWD[0]._replace(path="copy")], (), RunSettings("split")).samples
    assert set(Counter((one.person, one.role, bool(one.template)) for one in plan).items()) == {
        item
        for who in map(str, range(10))
        for item in (((who, "gallery", False), 17), ((who, "probe", True), 3))
    }
    assert make_plan(CROWD[::-1], (), RunSettings("split")).samples == plan
    assert make_plan(CROWD, (), RunSettings("split", seed=1)).samples != plan


def test_open_set_keeps_strangers_out_of_the_gallery():
    plan = make_plan(CROWD, (), RunSettings("open", gallery_photos=2)).samples
    people = {
        role: {one.person for one in plan if one.role == role} for role in ("gallery", "probe", "stranger")
    }
    assert people["gallery"] == people["probe"]
    assert (len(people["stranger"] - people["gallery"]), sum(one.role == "gallery" for one in plan)) == (
        3,
        14,
    )
    with pytest.raises(InputError, match="real mask"):
        make_plan(CROWD, (), RunSettings("real"))


@pytest.mark.parametrize(("masks", "expected"), [("neither", (0, 0)), ("one", (0, 1)), ("both", (1, 1))])
def test_made_pairs_are_balanced_and_masked_as_asked(masks, expected):
    plan = make_plan(CROWD, (), RunSettings("pairs", pair_masks=masks))
    shown = [(plan.samples[first], plan.samples[second], same) for first, second, same in plan.pairs]
    assert Counter(same for *_, same in shown) == {True: 1900, False: 1900}
    assert all((one.person == other.person) == same for one, other, same in shown)
    assert {(bool(one.template), bool(other.template)) for one, other, _ in shown} == {expected}
