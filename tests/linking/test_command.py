"""The command `link`, `fit --keep-drifted`, and a link's report."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import irt_core as irt
from irt_core.cli import main
from irt_core.engines import fitting
from tests.linking.pilots import SHORT, renamed


@pytest.fixture
def run(pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for fit, folder in zip(pair, ("new", "old"), strict=True):
        irt.save_fit(fit, folder)
    return partial(CliRunner().invoke, main, catch_exceptions=False)


def test_it_writes_what_the_api_finds(run, pair):
    result = run("link new old --out l --report l/link.html --reporting-scale 500 100")
    assert result.exit_code == 0 and "'q4' (harder)" in result.stdout and not result.stderr
    found, written = irt.link(*pair), json.loads(Path("l/link.json").read_text())
    assert (written["slope"], written["intercept"]) == (found.slope, found.intercept)
    assert written["slope_interval"][0] < found.slope < written["slope_interval"][1]
    assert list(pd.read_csv("l/anchors.csv")["status"]) == list(found.anchors["status"])
    assert len(pd.read_csv("l/linked_raw_scores.csv")) == 17
    persons = pd.read_csv("l/linked_persons.csv")
    assert persons["scaled"].mean() == pytest.approx(500 + 100 * found.intercept, abs=3)
    assert "Stocking" in Path("l/link.html").read_text(encoding="utf-8")

    assert run("link new old --out l --anchor q6..q11 --item q6..q9").exit_code == 0
    assert len(pd.read_csv("l/anchors.csv")) == 6
    assert len(pd.read_csv("l/linked_raw_scores.csv")) == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new nowhere --out l", "not a saved fit"),
        ("new old --out new/items.csv", "is a file"),
        ("new old --out l --item z", "No item is named 'z'"),
        ("new old --out l --report l.pdf", "must end in .html"),
        ("new old --out l --report l.zip", "A link has .html and .xlsx"),
    ],
)
def test_a_refusal_writes_nothing(run, line, message):
    result = run(f"link {line}")
    assert result.exit_code == 1 and message in result.stderr
    assert not Path("l").exists()


def test_a_fit_that_did_not_converge_is_linked_with_a_warning(run, pair):
    diagnostics = replace(pair[0].diagnostics, converged=False, problems=("The chains disagree.",))
    irt.save_fit(replace(pair[0], diagnostics=diagnostics), "new")
    result = run("link new old --out l")
    assert result.exit_code == 3 and "The chains disagree." in result.stderr
    assert json.loads(Path("l/link.json").read_text())["warnings"]


def test_a_report_keeps_names_as_text_and_names_no_person(pair, tmp_path):
    first, second = (renamed(x, "<i>={}".format) for x in pair)
    first = replace(first, persons=first.persons.assign(person="Ada Lovelace"))
    found = irt.link(first, second)
    for suffix in ("html", "xlsx"):
        irt.save_report(found, tmp_path / f"link.{suffix}")
    report = (tmp_path / "link.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;=q4" in report and "<i>=" not in report and "Lovelace" not in report
    sheets = pd.read_excel(tmp_path / "link.xlsx", sheet_name=None, engine="calamine")
    assert sheets["Linked persons"]["person"][0] == "Ada Lovelace"
    assert irt.plot_link(found).data and irt.plot_link(found, "raw_scores").data


def test_fit_frees_a_banks_drifted_anchors_unless_told_to_keep_them(run, pair, monkeypatch):
    monkeypatch.setattr(fitting, "fit", partial(fitting.fit, sampling=SHORT))
    pair[0].responses.to_frame().to_csv("data.csv")
    for option, said in {"": "estimated afresh", "--keep-drifted": "kept as you asked"}.items():
        result = run(f"fit data.csv --bank old/items.csv --out f --cores 1 {option}")
        assert "'q4' (harder), 'q5' (harder)" in result.stdout and said in result.stdout
        assert pd.read_csv("f/drift.csv")["used"].all() == bool(option)
    assert "There is no --bank" in run("fit data.csv --out g --keep-drifted").stderr
