"""The Mask synthesis page, in a real browser."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from maskid import access
from maskid.access import Role
from maskid.faces.landmarks import load_landmarker
from maskid.gallery import Gallery
from maskid.masks.photos import Outfit, mask_photo
from maskid.masks.templates import builtin_template
from maskid.media.images import encode_png, read_rgb
from maskid.store import templates
from tests.browser import chromium, dashboard, settle, still_camera, take_photo, visitor

MOUTH = (145, 224)  # row and column in the sample photo


@pytest.fixture
def page(astronaut, tmp_path):
    with (
        dashboard() as url,
        chromium(still_camera(astronaut, tmp_path / "camera")) as browser,
        visitor(browser, f"{url}/synthesis") as page,
    ):
        yield page


def upload(page, name, content):
    page.get_by_role("tabpanel").locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def downloaded(page, label):
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def choose_template(page, name):
    page.get_by_role("combobox", name="Template").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(name)
    page.get_by_role("option", name=name).click()


def test_masking_a_sample_an_upload_a_snapshot_a_gallery_face_and_a_dataset(page, astronaut, tmp_path):
    expect(page.get_by_test_id("stMetric")).to_have_count(2)
    plain, default = map(float, page.get_by_test_id("stMetricValue").all_inner_texts())
    assert 0.3 < plain < default < 1
    choose_template(page, "Black fill")
    page.get_by_text("Show landmarks and triangles").click()
    masked = read_rgb(downloaded(page, "Download the photo"))
    assert not masked[MOUTH].any()
    assert np.array_equal(masked[:90], astronaut[:90])

    page.get_by_role("radio", name="Upload").click()
    expect(page.get_by_text("Choose a photo of a bare face")).to_be_visible()
    upload(page, "notes.jpg", b"not a photo")
    expect(page.get_by_text("damaged or not a photo")).to_be_visible()
    page.get_by_role("radio", name="Snapshot").click()
    take_photo(page)
    expect(page.get_by_test_id("stMetric")).to_have_count(2)
    Gallery().enroll("Eileen", astronaut)
    page.get_by_role("radio", name="Gallery").click()
    expect(page.get_by_role("combobox", name="Person")).to_be_visible()
    assert read_rgb(downloaded(page, "Download the photo")).shape == (176, 176, 3)

    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("Eileen/1.png", encode_png(astronaut))
        archive.writestr("Eileen/2.png", b"")
    page.get_by_role("tab", name="A dataset").click()
    upload(page, "set.zip", (tmp_path / "set.zip").read_bytes())
    page.get_by_role("button", name="Mask the dataset").click()
    expect(page.get_by_text("Masked 1 of 2 photos.")).to_be_visible()
    with zipfile.ZipFile(downloaded(page, "Download the zip")) as archive:
        assert archive.namelist() == ["Eileen/1.png", "not-masked.txt"]


def test_cutting_correcting_keeping_and_deleting_a_template(page, pack, astronaut):
    outfit = Outfit([builtin_template("Surgical, green")])
    page.get_by_role("tab", name="Your own mask").click()
    upload(page, "mine.png", encode_png(mask_photo(pack, load_landmarker(), astronaut, outfit).rgb))
    corner, bridge = (page.get_by_role("button", name=name) for name in ("Right corner", "Bridge of nose"))
    corner.drag_to(page.get_by_role("button", name="Left cheek"))
    expect(page.get_by_text("The outline folds over")).to_be_visible()
    page.get_by_role("button", name="Start again").click()
    expect(page.get_by_text("How it looks on another face")).to_be_visible()
    start = float(bridge.get_attribute("cy"))
    bridge.press("ArrowDown")
    settle(page)
    assert float(bridge.get_attribute("cy")) == pytest.approx(start + 3)

    for name, answer in (("black FILL", "Choose another name"), ("*Mine*", "Kept templates")):
        page.get_by_label("Name of the template").fill(name)
        page.get_by_role("button", name="Keep this template").click()
        expect(page.get_by_text(answer)).to_be_visible()
    assert list(templates.load(Gallery().db)) == ["*Mine*"]
    page.get_by_role("tab", name="One photo").click()
    choose_template(page, "*Mine*")
    red, green, _ = read_rgb(downloaded(page, "Download the photo"))[MOUTH].astype(int)
    assert green > red + 20

    page.get_by_role("tab", name="Your own mask").click()
    page.get_by_role("button", name="Delete").first.click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Kept templates")).to_have_count(0)
    assert templates.load(Gallery().db) == {}


def test_a_viewer_previews_masks_and_nothing_more(astronaut):
    gallery = Gallery()
    gallery.enroll("Eileen", astronaut)
    for name, role in (("admin", Role.administrator), ("guest", Role.viewer)):
        access.add_account(gallery.db, name, role, "a long test password")
    with dashboard() as url, chromium() as browser, visitor(browser, f"{url}/synthesis") as page:
        page.get_by_label("Name").fill("guest")
        page.get_by_role("textbox", name="Password").fill("a long test password")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_test_id("stMetric")).to_have_count(2)
        assert page.get_by_role("radio").all_inner_texts() == ["Sample", "Upload", "Snapshot"]
        for tab in ("A dataset", "Your own mask"):
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_role("tabpanel")).to_contain_text("Researchers and administrators can")
            assert page.locator("input[type=file]").count() == 0
