"""Where the product keeps things."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries app.py, pages/ and stan/ inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "_root" if (_PACKAGE / "_root").is_dir() else _PACKAGE.parent
STAN = ROOT / "stan"


def home() -> Path:
    """The user's saved data sets, fits and studies."""
    return _folder("IRT_WORKBENCH_HOME", platformdirs.user_data_path("irt-workbench"))


def cache() -> Path:
    """CmdStan and compiled programs; safe to delete."""
    return _folder("IRT_WORKBENCH_CACHE", platformdirs.user_cache_path("irt-workbench"))


def _folder(variable: str, default: Path) -> Path:
    folder = Path(os.environ.get(variable) or default).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
