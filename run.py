"""Runs IRT Workbench from a checkout, setting up what it needs in .venv first.

python run.py                  opens the dashboard (also --port P, --no-browser)
python run.py fit ...          or any other irt-workbench command
python run.py test [ARGS]      runs the tests; ARGS go to pytest
python run.py check            runs ruff, mypy and import-linter
"""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CHECKS = (
    ("-m", "ruff", "check"),
    ("-m", "ruff", "format", "--check"),
    ("-m", "mypy"),
    ("-c", "from importlinter.cli import lint_imports_command as run; run()"),
)


def set_up(lock: Path) -> None:
    """Install a lock file, unless that very file has been installed to the end."""
    done, unfinished = VENV / "installed", VENV / "installing"
    if not runs(PYTHON, "-c", ""):
        venv.create(VENV, clear=True, symlinks=os.name != "nt")
    digest = digest_of(lock)
    if not unfinished.exists() and done.exists() and digest in done.read_text().split():
        return
    print(f"Installing {lock.name} into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    # pip takes a package that it was stopped in the middle of for installed.
    again = ["--force-reinstall"] if unfinished.exists() else []
    unfinished.touch()
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", str(PYTHON)]
    install = ["install", "--no-deps", "--no-warn-script-location", *again, "-r", str(lock)]
    if subprocess.call([*pip, *install], stdout=sys.stderr):
        sys.exit("The installation failed; see pip's message above. Run this again to retry.")
    # The development lock holds everything in the other.
    done.write_text(f"{digest} {digest_of(ROOT / 'requirements.txt')}")
    unfinished.unlink()


def set_up_alone(lock: Path) -> None:
    """SQLite has the standard library's only portable lock that ends with its process."""
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=1)) as connection:
        while True:
            try:
                connection.execute("BEGIN EXCLUSIVE")
                return set_up(lock)
            except sqlite3.OperationalError as error:
                if "locked" not in str(error):
                    raise


def digest_of(lock: Path) -> str:
    return hashlib.sha256(lock.read_bytes()).hexdigest()


def runs(*command: object) -> bool:
    try:
        return subprocess.run(list(map(str, command)), capture_output=True).returncode == 0
    except OSError:
        return False


def hand_over(*arguments: str) -> None:
    command = [str(PYTHON), *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)  # so that signals reach it


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("IRT Workbench needs Python 3.11 or later.")
    command = arguments[0] if arguments else ""
    developing = command in ("test", "check")
    set_up_alone(ROOT / ("requirements-dev.txt" if developing else "requirements.txt"))
    os.environ["PYTHONPATH"] = str(ROOT)
    if command == "check":
        failures = [subprocess.call([str(PYTHON), *check], cwd=ROOT) for check in CHECKS]
        sys.exit(any(failures))
    if command == "test":
        if not (shutil.which("chromium") or shutil.which("chromium-browser")):
            print("Looking for Playwright's Chromium, to download it if need be.", file=sys.stderr)
            # If this fails, the browser tests say so themselves.
            runs(PYTHON, "-m", "playwright", "install", "--only-shell", "chromium")
        os.chdir(ROOT)
        hand_over("-m", "pytest", *arguments[1:])
    hand_over("-P", "-m", "irt_core", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to carry on.")
