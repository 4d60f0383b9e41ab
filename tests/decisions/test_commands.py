import json
import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner

import irt_core as irt
from irt_core.cli import main
from irt_core.errors import InputError
from tests.decisions.sittings import STORED, stored

FIT, RIVAL = str(STORED / "oh2pl"), str(STORED / "nh2pl1")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_cut_writes_the_figures_and_each_persons_chance(run, tmp_path):
    done = run("cut", FIT, "--ability", "-0.5", "--out", "marks", "--compare", RIVAL)
    written, found = (
        json.loads((tmp_path / "marks/cut.json").read_text()),
        irt.cut(stored("oh2pl"), -0.5),
    )
    for name in ("accuracy", "consistency", "pass_rate"):
        low, high = written[f"{name}_interval"]
        assert low < written[name] == getattr(found, name) < high
    assert written["cuts"][0]["raw_score"] == found.cuts["raw_score"][0]
    assert list(pd.read_csv("marks/persons.csv")["p_pass"]) == pytest.approx(
        list(found.persons["p_pass"])
    )
    assert "Against a fixed prior" in done.stdout and "did not converge" in done.stderr


def test_new_persons_get_a_level(run, tmp_path):
    (tmp_path / "new.csv").write_text(
        "id,item5,item4,item3,item2,item1\n=a,1,1,1,1,1\nb,0,0,0,0,0\nc,,,,,\n"
    )
    run("cut", FIT, "new.csv", "--raw-score", "4", "--raw-score", "2", "--out", "marks")
    persons = pd.read_csv("marks/persons.csv")
    assert persons["level"].fillna(-1).tolist() == [2, 0, -1] and persons["person"][0] == "'=a"


def test_decisions_reach_the_report_and_the_workbook_only_if_given(run, tmp_path):
    run("cut", FIT, "--scaled", "520", "--reporting-scale", "500", "100", "--out", "d")
    run("form", FIT, "--length=3", "--between", "-1", "1", "--area=<b>=item1,item2", "--out", "d")
    items = json.loads((tmp_path / "d/form.json").read_text())["items"]
    assert items == list(pd.read_csv("d/form.csv")["item"]) and len(items) == 3
    run("report", FIT, "--decision", "d", "--compare", RIVAL, "--out", "r.html", "--out", "r.xlsx")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for text in ("a scaled score of 520", "With 3 items", "What pooling buys", "<td>&lt;b&gt;"):
        assert text in page, text
    assert "Result of each person" not in page
    assert b"Result of each person" in zipfile.ZipFile("r.xlsx").read("xl/workbook.xml")
    irt.save_report(stored("oh2pl"), "plain.html")
    assert "Pass marks" not in (tmp_path / "plain.html").read_text(encoding="utf-8")


def test_warms_score_of_the_fits_own_persons(run):
    assert run("score", FIT, "--wle", "--out", "own.csv").exit_code == 0
    own, fit = pd.read_csv("own.csv"), stored("oh2pl")
    assert list(own["mean"]) == pytest.approx(list(fit.persons["mean"]))
    assert list(own["wle"]) == pytest.approx(list(irt.score(fit, fit.responses, wle=True)["wle"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cut", FIT, "--out", "d"], "in one way"),
        (["cut", FIT, "--ability=0", "--out", FIT], "part of a saved fit"),
        (["cut", FIT, "--ability=0", "--id=x", "--out", "d"], "--id is for reading DATA"),
        (["form", FIT, "--length=2", "--ability=0", "--minimum=x", "--out", "d"], "AREA=N"),
        (["report", FIT, "--decision", FIT, "--out", "r.html"], "holds no decision"),
    ],
)
def test_a_refusal_writes_nothing(run, tmp_path, arguments, message):
    done = run(*arguments)
    assert done.exit_code and message in done.output and not list(tmp_path.iterdir())


def test_a_decision_can_be_drawn():
    fit = stored("oh2pl")
    marks = irt.cut(fit, 0.5)
    bars = fit.plot("pass_marks", decision=marks).data
    assert (bars[0].x + bars[3].x)[0] == pytest.approx(100 * marks.accuracy)
    with pytest.raises(InputError, match="what `short_form` returned"):
        fit.plot("short_form", decision=marks)
