"""The Gallery, Identify, Review and Settings pages, and who may open them, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from maskid import Gallery, access
from maskid.access import Role
from maskid.media import samples
from maskid.review.recording import record
from maskid.store import sightings
from maskid.ui.shell import PAGES
from tests import oidc
from tests.browser import chromium, dashboard, free_port, settle, sign_in, still_camera, take_photo, visitor
from tests.conftest import PACK_SOURCE
from tests.helpers import bytes_under, save

MARKUP = "![x](http://localhost.invalid/x) <img src=//localhost.invalid> **b** :red[c] www.localhost.invalid"


@pytest.fixture(scope="module")
def browser(astronaut, tmp_path_factory):
    with chromium(still_camera(astronaut, tmp_path_factory.mktemp("camera") / "astronaut")) as browser:
        yield browser


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()
    settle(page)


def upload(page, *paths):
    page.locator("input[type=file]").first.set_input_files(list(paths))
    settle(page)


def test_a_newcomer_with_no_network_sets_up_and_sees_a_recognition(browser, monkeypatch):
    monkeypatch.delenv("MASKID_MODELS")
    offline = "import os; os.environ.update(https_proxy='http://127.0.0.1:1', no_proxy='')"
    with dashboard(prelude=offline) as url, visitor(browser, f"{url}/gallery") as page:
        expect(page.get_by_text("det_500m.onnx is not in")).to_be_visible()
        expect(page.get_by_role("button", name="Use", exact=True)).to_be_visible()  # dlib's, from its package
        page.get_by_role("textbox", name="Or a folder").fill(PACK_SOURCE)
        click(page, "Use this folder")
        click(page, "Try the sample")
        expect(page.get_by_text(re.compile("Masked$"))).to_be_visible()
        page.get_by_text("Candidates").click()
        expect(page.get_by_text("Eileen Collins", exact=True).first).to_be_visible()
    assert Gallery().settings.models == PACK_SOURCE


def test_enrol_identify_review_and_forget(research, browser, gallery, data, sitters, tmp_path):
    save(sitters[0], tmp_path / "people" / "From a zip" / "1.jpg")
    with dashboard() as url, visitor(browser, f"{url}/gallery") as page:
        page.get_by_role("textbox", name="Name").fill(MARKUP)
        upload(page, samples.group())
        click(page, "Face 1", "radio")
        click(page, "Enrol")
        expect(page.get_by_text("Enrolled 1 photo of ![x]")).to_be_visible()
        click(page, "Folder or zip", "radio")
        upload(page, shutil.make_archive(tmp_path / "people", "zip", tmp_path / "people"))
        click(page, "Enrol")
        click(page, "Camera", "radio")
        page.get_by_role("textbox", name="Name").fill("Eileen Collins")
        take_photo(page)
        click(page, "Enrol")
        expect(page.get_by_text("3 people")).to_be_visible()

        click(page, "Identify", "link")
        click(page, "Snapshot", "radio")
        take_photo(page)
        expect(page.get_by_role("heading", name="Eileen Collins")).to_be_visible()
        gallery.configure(method="cnn-lbp")
        click(page, "Photos", "radio")
        upload(page, samples.group())
        expect(page.get_by_role("heading", name="Unknown")).to_have_count(4)
        page.get_by_text("Candidates and why").first.click()
        expect(page.get_by_text("accepted without a vote").first).to_be_visible()
        assert page.locator("a[href*='invalid'], img[src*='invalid']").count() == 0

        click(page, "Review", "link")
        expect(page.get_by_text("7 sightings")).to_be_visible()
        page.keyboard.press("s")
        expect(page.get_by_text("6 sightings")).to_be_visible()
        click(page, "Undo the last verdict")
        click(page, "Judge 6 at once")
        click(page, "All right")
        expect(page.get_by_text("1 sighting", exact=True)).to_be_visible()
        page.keyboard.press("Escape")
        for tab, text in (
            ("Recurring unknowns", "No unknown face has come back"),
            ("Error rates", "Most often confused"),
            ("Try another setting", "Sightings given a name"),
            ("Audit trail", "The whole trail as CSV"),
        ):
            click(page, tab, "tab")
            expect(page.get_by_text(text)).to_be_visible()

        click(page, "Settings", "link")
        page.get_by_text("Keep identified faces for review").click()
        page.get_by_role("button", name="Save").nth(1).click()
        expect(page.get_by_text("Saved.")).to_be_visible()
        assert not gallery.settings.record_sightings

        click(page, "Gallery", "link")
        page.get_by_role("textbox", name="Search").fill("zip")
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 person")).to_be_visible()
        settle(page)
        click(page, "Open")
        click(page, "Forget")
        click(page, "Forget this person")
        expect(page.get_by_text("Forgotten.")).to_be_visible()
    assert {person.name for person in gallery.people()} == {MARKUP, "Eileen Collins"}
    assert b"From a zip" not in bytes_under(data)


def test_every_page_opens_on_a_dark_phone_and_asks_no_outside_host(browser, gallery, astronaut):
    gallery.enroll(MARKUP, astronaut)
    record(gallery, gallery.identify(astronaut), "upload")
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    with dashboard() as url:
        for name, rule in PAGES.items():
            with visitor(browser, url if name == "identify" else f"{url}/{name}", **phone) as page:
                expect(page.get_by_role("heading", name=rule.title, exact=True)).to_be_visible()
                settle(page)
                assert page.get_by_test_id("stMain").evaluate(
                    "main => main.scrollWidth <= main.clientWidth"
                ), name


def test_without_accounts_another_host_name_is_refused(browser, gallery, astronaut):
    gallery.enroll("Eileen Collins", astronaut)
    with (
        dashboard() as url,
        visitor(browser, url.replace("localhost", "other.localhost") + "/gallery") as page,
    ):
        expect(page.get_by_text("serves only the computer it runs on")).to_be_visible()
        assert "Eileen" not in page.content()


def test_roles_hold_on_direct_links(browser, gallery, astronaut, sitters):
    gallery.enroll("Eileen Collins", astronaut)
    gallery.enroll("Runner-up", sitters[0])
    for role in Role:
        access.add_account(gallery.db, role.name, role, "the password")
    with dashboard() as url:
        with visitor(browser, f"{url}/gallery") as page:
            sign_in(page, "nobody")
            expect(page.get_by_text("The name or the password is wrong.")).to_be_visible()
            sign_in(page, "viewer")
            expect(page.get_by_text("not open to you")).to_be_visible()
            expect(page.get_by_role("link", name="Evaluation")).to_have_count(0)
            click(page, "Identify", "link")
            click(page, "Photos", "radio")
            upload(page, samples.astronaut())
            expect(page.get_by_role("heading", name="Eileen Collins")).to_be_visible()
            assert not any(secret in page.content() for secret in ("Runner-up", "Best match", "Score"))
        with visitor(browser, f"{url}/review") as page:
            sign_in(page, "researcher")
            expect(page.get_by_text("not open to you")).to_be_visible()
            click(page, "Evaluation", "link")
            expect(page.get_by_role("heading", name="Evaluation")).to_be_visible()
        with visitor(browser, f"{url}/gallery") as page:
            sign_in(page, "administrator")
            expect(page.get_by_text("Runner-up")).to_be_visible()
            access.change_account(gallery.db, "administrator", password="another password")
            expect(page.get_by_role("button", name="Sign in")).to_be_visible()  # without a click
            assert "Runner-up" not in page.content()


def test_signing_in_through_oidc(browser, gallery, tmp_path):
    access.add_account(gallery.db, "Admin@example.org", Role.administrator, None)
    port, claims = free_port(), {}
    with oidc.provider(claims) as metadata:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(
            f"""[auth]
            redirect_uri = "http://localhost:{port}/oauth2callback"
            cookie_secret = "{"only for this test " * 3}"
            client_id = "maskid"
            client_secret = "only for this test"
            server_metadata_url = "{metadata}"
            """
        )
        with dashboard(port=port, cwd=tmp_path) as url:
            for address, verified, shown in (
                ("admin@example.org", True, "Nobody is enrolled"),
                ("admin@example.org", False, "no account for"),
                ("other@example.org", True, "no account for"),
            ):
                claims.update(email=address, email_verified=verified)
                with visitor(browser, url) as page:
                    page.get_by_role("button", name="Sign in with your organisation").click()
                    expect(page.get_by_text(shown)).to_be_visible()


def test_demo_visitors_share_nothing_and_leave_nothing(browser, gallery, data, sitters):
    gallery.enroll("The Server's Own", sitters[0])
    with (
        dashboard("--demo") as url,
        visitor(browser, url.replace("localhost", "other.localhost") + "/gallery") as page,
    ):
        page.get_by_role("textbox", name="Name").fill("Eileen Collins")
        upload(page, samples.astronaut())
        click(page, "Enrol")
        expect(page.get_by_text("1 person")).to_be_visible()
        with visitor(browser, f"{url}/settings") as other:
            expect(other.get_by_text("not open to you")).to_be_visible()
            click(other, "Gallery", "link")
            expect(other.get_by_text("Nobody is enrolled yet.")).to_be_visible()
    assert b"Eileen" not in bytes_under(data) and sightings.count(gallery.db, sightings.Filter()) == 0
