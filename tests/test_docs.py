"""The manual's examples run, its links lead somewhere, and imports run as it says."""

import ast
import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trustme
from playwright.sync_api import expect

from maskid import config
from tests.browser import chromium, dashboard, sign_in, visitor
from tests.helpers import copy_people, maskid, save

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{place}")
    for page in PAGES
    for place, (language, code) in enumerate(re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.S))
]


@pytest.fixture
def folder(tmp_path, astronaut, sitters):
    """The files that the examples name."""
    save(astronaut, tmp_path / "photo.jpg")
    save(astronaut[:, ::-1], tmp_path / "door.jpg")
    save(sitters[3], tmp_path / "others" / "Sitter 3" / "1.jpg")
    for person, rgb in enumerate(sitters[:3]):
        for side in (1, -1):
            save(rgb[:, ::side], tmp_path / "people" / f"Sitter {person}" / f"{side}.jpg")
    shutil.make_archive(tmp_path / "people", "zip", tmp_path / "people")
    return tmp_path


def serves_https(arguments, folder):
    """On loopback, whatever address the example gives."""
    certificate = trustme.CA().issue_cert("localhost")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    with (
        dashboard(*arguments, "--host", "127.0.0.1", cwd=folder) as url,
        chromium() as browser,
        visitor(browser, url.replace("http:", "https:"), ignore_https_errors=True) as page,
    ):
        sign_in(page, "admin")
        expect(page.frame_locator("iframe").get_by_role("button", name="Start camera")).to_be_visible()


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, folder, request):
    if language == "python":
        assert subprocess.check_output([sys.executable, "-c", code], cwd=folder)
        return
    if language == "json":
        assert all("file" in json.loads(line) for line in code.splitlines())
        return
    if "dataset/" in code:
        copy_people(request.getfixturevalue("research") / "data" / "faces96", folder / "dataset", 10, each=3)
    for line in code.splitlines():
        match shlex.split(line, comments=True):
            case ["maskid", "serve", *arguments]:
                serves_https(arguments, folder)
            case ["maskid", "train", *arguments]:
                pytest.importorskip("torch")
                maskid("train", *arguments, "--epochs", 0.1, cwd=folder)
            case ["maskid", *arguments]:
                maskid(*arguments, input="the password\n", cwd=folder)
            case [*_, "python", "-m", module] | ["python", "-m", module, *_]:  # benchmarks take too long
                assert importlib.util.find_spec(module)
            case words:  # .ci/run starts these tests with it
                assert words[:2] == ["python", "start.py"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            }


def test_imports_run_one_way():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.M)
    only_in = {"torch": {"training"}, "streamlit": {"ui", "cli"}, "duckdb": {"store"}}
    assert set(order) == {path.parent.name for path in config.PACKAGE.glob("*/__init__.py")}
    for place, package in enumerate(order):
        for path in (config.PACKAGE / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    top, inner, *_ = [*(getattr(node, "module", None) or node.names[0].name).split("."), None]
                    assert package in only_in.get(top, {package}), path
                    assert top != "maskid" or inner not in order[place + 1 :], (path, inner)
