import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from irt_core.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NEEDED = PROJECT["project"]["dependencies"]


def locked(name):
    return [line for line in (ROOT / name).read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(
    ("lock", "needed"),
    [
        ("requirements.txt", NEEDED),
        ("requirements-dev.txt", NEEDED + PROJECT["dependency-groups"]["dev"]),
    ],
)
def test_the_locks_pin_what_the_project_lists(lock, needed):
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; [^/]+)?", line) for line in locked(lock))
    pins = [line.split(" ;")[0].split("==") for line in locked(lock)]
    for requirement in map(Requirement, needed):
        versions = [
            version for name, version in pins if name == canonicalize_name(requirement.name)
        ]
        assert versions and all(map(requirement.specifier.contains, versions)), requirement


def test_the_tests_run_on_the_versions_that_users_get():
    assert set(locked("requirements.txt")) <= set(locked("requirements-dev.txt"))


def test_run_installs_once_again_on_a_change_and_recovers(tmp_path):
    """A checkout in miniature, whose one dependency is a local wheel."""
    checkout = tmp_path / "my checkout"
    (checkout / "irt_core").mkdir(parents=True)
    shutil.copy(ROOT / "run.py", checkout)
    (checkout / "irt_core/__main__.py").write_text("import sys, tiny; print(tiny.V, sys.argv[1:])")
    for version in (1, 2):
        with zipfile.ZipFile(tmp_path / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny.py", f"V = {version}")
            info = f"tiny-{version}.dist-info"
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{info}/RECORD", "")

    def run(version):
        (checkout / "requirements.txt").write_text(f"tiny=={version}")
        offline = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path.as_uri()}
        command = [sys.executable, checkout / "run.py", "--no-browser"]
        return subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)

    assert run(1).stdout == "1 ['--no-browser']\n"
    assert run(1).stderr == ""
    assert run(2).stdout.startswith("2")
    failed = run(3)
    assert failed.returncode and "Run this again" in failed.stderr
    next(checkout.rglob("tiny.py")).unlink()  # as if pip had been stopped half way
    assert run(2).stdout.startswith("2")
