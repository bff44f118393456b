"""The Evaluation page, in a real browser."""

import shutil

from playwright.sync_api import expect

from maskid import Gallery
from maskid.access import Role, add_account
from maskid.evaluation.records import RunSettings
from maskid.evaluation.runs import Runs
from tests.browser import chromium, dashboard, settle, visitor
from tests.evaluation_data import NAMES, write_dataset

# Holds each run at its first photo until a file appears, so that a test can act on one in progress.
GATE = """
import pathlib, time
from maskid.evaluation import describing, job
job.SAVE_EVERY, call = 0, describing.Pipeline.__call__
def gated(self, task):
    while not pathlib.Path({gate!r}).exists():
        time.sleep(0.05)
    return call(self, task)
describing.Pipeline.__call__ = gated
"""


def click(page, text, role="button"):
    page.get_by_role(role, name=text).last.click()
    settle(page)


def test_from_a_zip_to_a_report(tmp_path, data):
    folder, gate = write_dataset(tmp_path / "set"), tmp_path / "gate"
    (folder / "Ada" / "1.png").rename(folder / NAMES[2] / "misfiled.png")
    (folder / "Ada" / "empty.png").touch()
    archive = shutil.make_archive(tmp_path / "faces", "zip", folder)
    with (
        dashboard(prelude=GATE.format(gate=str(gate))) as url,
        chromium() as browser,
        visitor(browser, url) as page,
    ):
        click(page, "Evaluation", "link")
        expect(page.get_by_text("A zip of up to 2 GB")).to_be_visible()
        page.locator("input[type=file]").set_input_files(archive)
        expect(page.get_by_text("Files that cannot be read")).to_be_visible()
        page.get_by_text("Pairs", exact=True).click()
        settle(page)
        page.get_by_test_id("stBaseButton-primary").click()
        expect(page.get_by_text("The run goes on")).to_be_visible()
        page.reload()
        click(page, "Cancel")
        expect(page.get_by_text("This run was cancelled")).to_be_visible()
        gate.touch()
        click(page, "Resume")
        expect(page.get_by_text("1 photo could not be used")).to_be_visible()
        expect(page.locator("button[aria-label=Search]").first).to_be_attached()  # a table's toolbar
        expect(page.locator("button[aria-label='Download as CSV']")).to_have_count(0)  # it writes formulas

        click(page, "Confusion", "tab")
        page.locator(".scatterlayer .trace").last.locator(".point").first.hover(force=True)
        page.mouse.down(), page.mouse.up()
        expect(page.get_by_test_id("stImage").first).to_be_visible()
        click(page, "Worst errors", "tab")
        expect(page.get_by_text(NAMES[2]).first).to_be_visible()
        click(page, "Export", "tab")
        with page.expect_download() as download:
            click(page, "Report (HTML)")
        download.value.save_as(tmp_path / "report.html")
        with visitor(browser, (tmp_path / "report.html").as_uri()) as report:
            expect(report.locator(".js-plotly-plot")).to_have_count(4)

        click(page, "Change and run again")
        page.get_by_text("Both", exact=True).click()
        settle(page)
        page.get_by_test_id("stBaseButton-primary").click()
        expect(page.get_by_role("tab", name="Curves")).to_be_visible()
        page.get_by_text("Compare", exact=True).click()
        expect(page.get_by_text("B broke")).to_be_visible()

        page.get_by_text("Results", exact=True).click()
        for left in (1, 0):
            settle(page)
            click(page, "Delete")
            click(page, "Delete this run")
            assert len(list(data.glob("datasets/*"))) == left
        expect(page.get_by_text("There are no runs yet")).to_be_visible()


def test_a_researcher_uploads_a_folder_and_sees_no_one_elses_runs(tmp_path):
    folder, gallery = write_dataset(tmp_path / "set"), Gallery()
    Runs(gallery, "ann").evaluate(folder, RunSettings("pairs", aligned=True))
    add_account(gallery.db, "bob", Role.researcher, "a long password")
    with dashboard() as url, chromium() as browser, visitor(browser, url) as page:
        page.get_by_role("textbox", name="Name").fill("bob")
        page.get_by_role("textbox", name="Password").fill("a long password")
        click(page, "Sign in")
        click(page, "Evaluation", "link")
        page.get_by_text("Results", exact=True).click()
        expect(page.get_by_text("There are no runs yet")).to_be_visible()
        page.get_by_text("New run", exact=True).first.click()
        page.get_by_text("Upload a folder").click()
        expect(page.get_by_text("The dataset's folder")).to_be_visible()
        expect(page.get_by_text("Folder on the server")).to_have_count(0)
        page.locator("input[type=file]").set_input_files(folder)
        click(page, "Read these 18 files")
        expect(page.get_by_text("Every photo opens")).to_be_visible()
        page.get_by_test_id("stBaseButton-primary").click()
        click(page, "Details", "tab")
        expect(page.get_by_text("Time for each photo")).to_be_visible()
        expect(page.get_by_text("Apply to live identification")).to_have_count(0)
    assert [run.row.owner for run in Runs(gallery).all()] == ["bob", "ann"]
