"""The studies that ship with the product, and the user's own."""

import hashlib
import itertools
import os
import subprocess
import threading
import time
from pathlib import Path

from irt_core import processes
from irt_core.errors import InputError, WorkbenchError
from irt_core.exports import safe_file_name
from irt_core.store.atomic import remove_folder, write_files
from irt_core.study.folder import RECORD, claim, is_running
from irt_core.study.plan import Plan

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
# Each was made from the plan of the same name.
SHIPPED = {
    "paper": "The paper's design (shipped)",
    "tau-priors": "Priors for τ (shipped)",
    "gpcm": "Partial credit, pooled and separate (shipped)",
    "planning": "Sample sizes (shipped)",
    "normality": "What assuming normality costs (shipped)",
}

_LOG = "run.log"
_REFUSAL = "Error: "


def find_study(name: str | Path | None) -> Path:
    """A study's folder, or a shipped study by name. With neither, the paper's."""
    if name is None or (str(name) in SHIPPED and not (Path(name) / RECORD).exists()):
        return SHIPPED_FOLDER / str(name or "paper")
    return Path(name)


def own_studies(home: Path) -> list[Path]:
    """Those in the home folder and those remembered elsewhere, newest first."""
    elsewhere = (
        Path(os.fsdecode(link.read_bytes()))
        for link in home.glob("studies/*.link")
        if link.is_file()
    )
    folders = {*home.glob("studies/[!.]*"), *elsewhere}
    records = [folder / RECORD for folder in folders if os.access(folder / RECORD, os.R_OK)]
    return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]


def remember(home: Path, folder: Path) -> None:
    """Have the dashboard list a study that is kept outside the home folder."""
    if not is_inside(home, folder):
        link = _link(home, folder)
        write_files(link.parent, {link.name: os.fsencode(folder.resolve())})


def is_inside(home: Path, folder: Path) -> bool:
    return folder.resolve().parent == (home / "studies").resolve()


def _link(home: Path, folder: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    return home / "studies" / f"{digest}.link"


def free_name(home: Path) -> str:
    names = (f"study-{number}" for number in itertools.count(1))
    return next(name for name in names if not (home / "studies" / name).exists())


def new_folder(home: Path, name: str) -> Path:
    if not name.strip():
        raise InputError("The study needs a name.")
    folder = home / "studies" / safe_file_name(name)
    if folder.exists():
        raise InputError(f"There is a study named {folder.name} already. Choose another name.")
    return folder


def start(plan: Plan, folder: Path, workers: int, retry_failed: bool = False) -> None:
    """Run or resume a study in a process that outlives this one. Returns once it is under way."""
    with claim(folder, plan, workers):
        pass
    options = [f"--workers={workers}", *(["--retry-failed"] if retry_failed else [])]
    with (folder / _LOG).open("wb") as log:
        process = processes.start_module(
            "irt_core",
            *("study", "resume", *options, folder.absolute()),
            outlives_terminal=True,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would stay a zombie
    while process.returncode is None and not is_running(folder):
        time.sleep(0.1)
    if process.returncode:
        raise WorkbenchError(last_refusal(folder) or f"The study did not start. See {log.name}.")


def last_refusal(folder: Path) -> str:
    """Why the latest run from the dashboard ended early, if it said."""
    log = folder / _LOG
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    return next((line.removeprefix(_REFUSAL) for line in lines if line.startswith(_REFUSAL)), "")


def remove(home: Path, folder: Path) -> None:
    """Delete a study in the home folder. One kept elsewhere is only forgotten."""
    if not is_inside(home, folder):
        _link(home, folder).unlink(missing_ok=True)
    elif is_running(folder):
        raise InputError(f"Stop {folder.name} before deleting it.")
    else:
        remove_folder(folder)
