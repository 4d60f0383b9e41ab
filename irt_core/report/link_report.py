"""A link's report and workbook."""

from irt_core.analysis.linking.link import ScaleLink
from irt_core.posterior import drift
from irt_core.report.document import Document, Section
from irt_core.report.methods import versions_text
from irt_core.report.page import html_bytes
from irt_core.report.workbook import workbook_bytes
from irt_core.scoring.scale import Scale
from irt_core.views.blocks import Table, Verdict, flattened
from irt_core.views.scale_link import described, link_blocks


def link_bytes(link: ScaleLink, suffix: str, scale: Scale | None = None) -> bytes:
    """The report for ".html", and otherwise the workbook, which alone lists persons."""
    blocks = list(flattened(link_blocks(link, scale)))
    findings = [text for x in blocks if isinstance(x, Verdict) for text in x.listed]
    document = Document(
        f"{link.fit.responses.name} on the scale of {link.to.responses.name}",
        f"From {described(link.fit)} to {described(link.to)}",
        " ".join(link.warnings),
        [Section("Linking", findings, blocks)],
        _methods(link),
    )
    if suffix == ".html":
        return html_bytes(document)
    return workbook_bytes(document, {x.name: x.rows for x in blocks if isinstance(x, Table)})


def _methods(link: ScaleLink) -> list[str]:
    return [
        f"The fits were linked through {link.anchors['used'].sum():,} common items by Stocking and "
        "Lord's method: the slope and intercept minimise the mean squared difference between the "
        "anchors' test characteristic curves, in both directions, each over its fit's population "
        f"taken as normal. Intervals are 95% highest-density intervals over {len(link.draws):,} "
        "pairs of the two fits' draws. Unless a note says otherwise, the pull of any item prior "
        "was first taken out of the draws, since it differs between forms.",
        drift.METHOD,
        "Raw scores were matched by true-score equating. "
        + versions_text([link.fit.versions, link.to.versions]),
    ]
