"""The installed package, used away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from maskid.media import samples
from maskid.ui.shell import PAGES
from tests.browser import chromium, dashboard, settle, visitor

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_maskid_serves_every_page_and_recognises_a_face(route, tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    if route == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source = next(tmp_path.glob("*.whl")) if route == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, source], check=True)
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output(
        [sys.executable, "-c", "from maskid import config; print(config.DASHBOARD)"], **away
    )
    assert Path(where.decode().strip()).is_relative_to(site.resolve())
    command = [sys.executable, site / "bin" / "maskid"]
    subprocess.run([*command, "enroll", "--name", "Eileen Collins", samples.astronaut()], check=True, **away)
    with dashboard(command=command, **away) as url, chromium() as browser, visitor(browser, url) as page:
        page.get_by_role("radio", name="Photos").click()
        page.locator("input[type=file]").set_input_files(samples.astronaut())
        expect(page.get_by_role("heading", name="Eileen Collins")).to_be_visible()
        for rule in PAGES.values():
            page.get_by_role("link", name=rule.title).click()
            expect(page.get_by_role("heading", name=rule.title, exact=True)).to_be_visible()
            settle(page)
