"""Installs maskid in ``.venv`` if need be and opens the dashboard, or with ``test`` runs the tests."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Install once, and again whenever the requirements change."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    marker = ENVIRONMENT / f"installed{extra}-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if not marker.exists():
        print("Installing maskid in .venv. This takes a few minutes, once.", file=sys.stderr)
        if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", f".{extra}"], cwd=ROOT):
            sys.exit("The installation failed; pip's message is above. maskid needs Python 3.11 or later.")
        marker.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-m", "maskid", "serve", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
