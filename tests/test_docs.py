"""The manual's `sh` and `python` examples run, its links lead somewhere, and imports run as it says."""

import ast
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from maskid import config
from tests.helpers import maskid, save

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{place}")
    for page in PAGES
    for place, (language, code) in enumerate(
        re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, tmp_path, astronaut, sitters):
    save(astronaut, tmp_path / "photo.jpg")
    save(astronaut[:, ::-1], tmp_path / "door.jpg")
    for person, rgb in enumerate(sitters[:3]):
        for side in (1, -1):
            save(rgb[:, ::side], tmp_path / "people" / f"Sitter {person}" / f"{side}.jpg")
    if language == "python":
        assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
        return
    for line in code.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "maskid"
        maskid(*arguments, cwd=tmp_path)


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
