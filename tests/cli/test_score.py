import pandas as pd
import pytest
from click.testing import CliRunner

from irt_core.cli import main
from irt_core.store.fit_folder import save_fit


@pytest.fixture
def run(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    responses = fitted("oh2pl").responses
    save_fit(fitted("oh2pl"), "fit")
    answers = pd.DataFrame(responses.scores, responses.persons, responses.items).replace(-1, "")
    answers.iloc[::-1, ::-1].to_csv("new.csv", index_label="id")
    return lambda *arguments: CliRunner().invoke(main, ["score", *arguments])


def test_the_fitted_persons_in_another_order_get_the_scores_of_the_fit(run):
    assert run("fit", "new.csv", "--out", "out/scores.csv").exit_code == 0
    expected = pd.read_csv("fit/persons.csv")[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("out/scores.csv"), expected, atol=0.002)


def test_a_table_on_a_reporting_scale(run):
    assert "50 is the mean" in run("fit", "--table=t.csv", "--reporting-scale", "50", "10").output
    table = pd.read_csv("t.csv")
    assert list(table["raw_score"]) == list(range(13))
    assert list(table["scaled"]) == pytest.approx(list(50 + 10 * table["mean"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit new.csv --out new.csv", "named twice"),
        ("fit new.csv --out fit/persons.csv", "part of a saved fit"),
        ("fit new.csv", "Give DATA with --out"),
        ("fit none.csv --out s.csv", "Cannot read"),
        ("elsewhere new.csv --out s.csv", "not a saved fit"),
        ("fit fit/items.csv --out s.csv", "Error"),
    ],
)
def test_a_refusal_changes_no_file(run, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = run(*arguments.split())
    assert result.exit_code and message in result.stderr and "Traceback" not in result.output
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
