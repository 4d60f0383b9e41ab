"""irt-workbench report"""

from pathlib import Path

import click

from irt_core.cli.decide import saved_settings
from irt_core.cli.output import check_output, write_output
from irt_core.cli.score import scale_option
from irt_core.errors import InputError
from irt_core.report.files import report_bytes
from irt_core.scoring.scale import Scale
from irt_core.store import fit_folder
from irt_core.study import folder as study_folder
from irt_core.study.catalogue import find_study
from irt_core.study.results import Study


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--out",
    "outs",
    required=True,
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="FILE.html for the report, FILE.xlsx for a workbook, FILE.zip for the script and Stan "
    "program that reproduce a fit. Repeat it for several.",
)
@click.option(
    "--compare",
    metavar="FIT_DIR",
    type=click.Path(path_type=Path),
    help="The same model without pooling, or with it: adds what pooling did.",
)
@click.option(
    "--decision",
    "decided",
    metavar="DIR",
    multiple=True,
    type=click.Path(path_type=Path),
    help="What the cut or form command wrote: adds those pass marks, or that form. Repeat it.",
)
@scale_option
def report(
    folder: Path,
    outs: tuple[Path, ...],
    compare: Path | None,
    decided: tuple[Path, ...],
    scale: Scale | None,
) -> None:
    """Write a report of a saved fit, a study's folder or a shipped study."""
    check_output(*outs)
    is_fit = (folder / fit_folder.RECORD).exists()
    if not (is_fit or (find_study(folder) / study_folder.RECORD).exists()):
        raise InputError(f"{folder} is neither a saved fit nor a study.")
    subject = fit_folder.load_fit(folder) if is_fit else Study(find_study(folder))
    other = fit_folder.load_fit(compare) if compare else None
    decisions = [settings for path in decided for settings in saved_settings(path)]
    files = {
        out: report_bytes(subject, out.suffix.lower(), other, scale, decisions) for out in outs
    }
    for out, content in files.items():
        write_output(out, content)
