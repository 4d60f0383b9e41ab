"""The shipped study's headline, against its rows."""

import re

import pandas as pd
import pytest

from irt_core.report.study_report import study_html
from irt_core.study.catalogue import find_study
from irt_core.study.normality import normality_findings
from irt_core.study.results import Study


def test_the_headline_is_that_of_the_stored_rows():
    folder = find_study("normality")
    fits, items = (pd.read_parquet(folder / name) for name in ("fits", "items"))
    rows = items.merge(fits, on="fit").query("n_persons == 1500 and abilities == 'bimodal'")
    rows = rows[rows["parameter"] == "a"]
    error = (rows["median"] - rows["truth"]).abs().groupby(rows["model"]).mean()
    held = rows["truth"].between(rows["hdi_low"], rows["hdi_high"]).groupby(rows["model"]).mean()

    found = normality_findings(Study(folder).select())
    assert found[0].startswith("With bimodal abilities and 1,500 persons")
    assert "allowing the flexible shape" in found[-1] and len(found) == 4
    stated = re.search(r"discrimination (\d+)% larger.* is (\d+)% against (\d+)%", found[0])
    expected = error["pooled"] / error["flexible"] - 1, held["pooled"], held["flexible"]
    assert [int(x) / 100 for x in stated.groups()] == pytest.approx(expected, abs=0.006)


def test_it_needs_a_normal_fit_and_a_shaped_one():
    selection = Study(find_study("normality")).select()
    assert normality_findings(selection.narrowed(model=["skew-t", "flexible"])) == []
    assert normality_findings(Study(find_study("gpcm")).select()) == []
    few = selection.narrowed(model=["pooled", "skew-t"], abilities="bimodal", n_persons=250)
    (finding,) = normality_findings(few)
    assert "250 persons" in finding and "against a skew-t fit" in finding
    assert finding.encode() in study_html(few)
