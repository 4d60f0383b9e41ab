import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from irt_core.paths import ROOT
from tests.serving import serving

pytestmark = [pytest.mark.browser, pytest.mark.install]

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
ALONE = ("--no-deps", "--no-index", "--no-build-isolation")


def install(source, folder):
    """Into a new environment that borrows this one's dependencies. Returns the command."""
    venv.create(folder, symlinks=os.name != "nt")
    where = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    Path(where["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run([*PIP, "--python", folder, "install", *ALONE, source], check=True)
    return Path(where["scripts"], "irt-workbench")


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_fits_and_serves_from_any_folder(
    kind, page, compiled, tmp_path, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    if kind == "wheel":
        subprocess.run([*PIP, "wheel", *ALONE, ROOT], check=True)
        source = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git clone")
    command = install(source, tmp_path / "environment")

    subprocess.run([command, "simulate", "--persons=150", "--items=6", "--out=s"], check=True)
    subprocess.run([command, "fit", "s/responses.csv", "--out=f"], check=True)
    assert json.loads(Path("f/diagnostics.json").read_text())["max_r_hat"] < 1.05

    with serving([command, "--no-browser", "--port"], tmp_path) as server:
        page.goto(server.url("fit"))
        page.get_by_role("button", name="Load an example").click()
        page.get_by_role("button", name="Fit", exact=True).click()
        expect(page.get_by_text("This fit can be trusted.")).to_be_visible()
