"""The files that a fit, a link or a study can be written as, by suffix."""

from collections.abc import Sequence
from pathlib import Path

from irt_core.analysis.linking.link import ScaleLink
from irt_core.decisions.settings import Decision
from irt_core.errors import InputError
from irt_core.posterior.fit import Fit
from irt_core.report.fit_report import fit_html, fit_workbook
from irt_core.report.link_report import link_bytes
from irt_core.report.reproduction import reproduction_zip
from irt_core.report.study_report import study_html, study_workbook
from irt_core.scoring.scale import Scale
from irt_core.store.atomic import write_files
from irt_core.study.results import SelectedFits, Study

SUFFIXES = (".html", ".xlsx", ".zip")


def report_bytes(
    subject: Fit | ScaleLink | Study | SelectedFits,
    suffix: str,
    compared: Fit | None = None,
    scale: Scale | None = None,
    decisions: Sequence[Decision] = (),
) -> bytes:
    if decisions and not isinstance(subject, Fit):
        raise InputError("Pass marks and short forms go in the report of a fit.")
    if suffix not in SUFFIXES:
        raise InputError(
            "The file's name must end in .html for a report, .xlsx for a workbook, or .zip for the "
            "script that reproduces a fit."
        )
    if isinstance(subject, Fit):
        if compared and compared.model.pooled == subject.model.pooled:
            raise InputError("Of the two fits, one must pool its items and the other must not.")
        if suffix == ".zip":
            return reproduction_zip(subject)
        return (fit_html if suffix == ".html" else fit_workbook)(
            subject, compared, scale, decisions
        )
    if isinstance(subject, ScaleLink):
        if suffix == ".zip" or compared:
            raise InputError("A script and a comparison are for fits. A link has .html and .xlsx.")
        return link_bytes(subject, suffix, scale)
    if suffix == ".zip" or compared or scale:
        raise InputError(
            "A script, a comparison and a reporting scale are for fits. To make a study again, "
            "`irt-workbench study plan` prints its plan."
        )
    selection = subject.select() if isinstance(subject, Study) else subject
    return (study_html if suffix == ".html" else study_workbook)(selection)


def save_report(
    subject: Fit | ScaleLink | Study | SelectedFits,
    path: str | Path,
    compared: Fit | None = None,
    scale: Scale | None = None,
    decisions: Sequence[Decision] = (),
) -> None:
    """A report (.html), a workbook (.xlsx), or the files that reproduce a fit (.zip).

    A fit's report and workbook also have the `decisions`: what `cut` and `short_form` returned.
    """
    path = Path(path)
    content = report_bytes(subject, path.suffix.lower(), compared, scale, decisions)
    write_files(path.parent, {path.name: content})
