import pytest

from irt_core.errors import InputError
from irt_core.report.files import report_bytes


@pytest.mark.parametrize(
    "design",
    [
        {"models": ("nh2pl1",), "replications": 1, "n_persons": 50, "n_items": 5, "tau_a": 0.1},
        {"replications": 1, "generator": ("paper", "model")},
        {
            "change": lambda fits, _: fits.update(
                fits.query("model == 'oh2pl'").assign(status="failed")
            )
        },
    ],
    ids=["one fit", "words as levels", "one model always failed"],
)
def test_a_thin_study_still_has_a_report(invent, design):
    study, _ = invent(**design)
    report = report_bytes(study, ".html").decode().split("<body>")[1]
    findings = report.split("</ul>")[0]
    assert "typical error in discrimination" in findings and "nan" not in findings
    assert report_bytes(study, ".xlsx").startswith(b"PK")


def test_a_study_without_usable_fits_has_none(invent):
    study, _ = invent(change=lambda fits, _: fits.update(fits.assign(status="failed")))
    with pytest.raises(InputError, match="no usable fits"):
        report_bytes(study, ".html")
