"""Where maskid keeps its files. Command-line options reach here through the environment."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = PACKAGE.parents[1]
_IN_CHECKOUT = PACKAGE.parent.name == "core" and (_CHECKOUT / "app.py").is_file()

DASHBOARD = _CHECKOUT if _IN_CHECKOUT else PACKAGE / "dashboard"
"""The folder that holds ``app.py`` and ``pages/``."""


def data_dir() -> Path:
    """The store's folder: ``MASKID_DATA``, else ``data/`` in a checkout, else the user's data folder."""
    if chosen := os.environ.get("MASKID_DATA"):
        return Path(chosen).expanduser().resolve()
    if _IN_CHECKOUT:
        return _CHECKOUT / "data"
    import platformdirs

    return platformdirs.user_data_path("maskid", appauthor=False)


def models() -> str | None:
    """The pack that ``MASKID_MODELS`` names, which outranks the store's choice."""
    return os.environ.get("MASKID_MODELS") or None


def is_demo() -> bool:
    """Whether this is ``maskid serve --demo``, which strangers may use and so has tighter limits."""
    return os.environ.get("MASKID_DEMO") == "1"


def models_dir() -> Path:
    """Where downloaded and trained model files are kept."""
    return data_dir() / "models"
