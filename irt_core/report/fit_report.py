"""A fit's report and workbook, from the views that have a section."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from irt_core.analysis.items.population import population_table
from irt_core.decisions.settings import Decision
from irt_core.engines import provisional
from irt_core.models.description import model_text
from irt_core.posterior.fit import Fit
from irt_core.report.document import Document, Section
from irt_core.report.methods import fit_methods
from irt_core.report.page import html_bytes
from irt_core.report.workbook import workbook_bytes
from irt_core.scoring.scale import Scale
from irt_core.store.fit_folder import fit_tables
from irt_core.views import VIEWS, Shown
from irt_core.views.blocks import Block, Table, Verdict, flattened
from irt_core.views.decisions import answering

# Any other section stands between these, in the order of its first view.
_FIRST = ("Item review", "The test", "Pooling")
_LAST = (
    "The items",
    "From raw score to ability",
    "Against the truth",
    "Does the model describe the data?",
    "Diagnostics",
)


def fit_html(
    fit: Fit,
    compared: Fit | None = None,
    scale: Scale | None = None,
    decisions: Sequence[Decision] = (),
) -> bytes:
    """`compared` is the same model with pooling if the fit has none, and without if it has."""
    return html_bytes(_document(fit, compared, scale, decisions))


def fit_workbook(
    fit: Fit,
    compared: Fit | None = None,
    scale: Scale | None = None,
    decisions: Sequence[Decision] = (),
) -> bytes:
    """The tables of the fit's folder, and then the views'. Unlike the report, it lists persons."""
    tables = {name.capitalize().replace("Dif", "DIF"): x for name, x in fit_tables(fit).items()}
    tables["Population"] = population_table(fit)
    if scale and len(fit.persons):
        tables["Persons"] = scale.added_to(fit.persons, fit)
    document, parts = _document(fit, compared, scale, decisions), defaultdict(list)
    for block in (block for section in document.sections for block in section.blocks):
        if isinstance(block, Table) and block.sheet != "":
            parts[block.sheet or block.name].append(block.rows)
    tables |= {name: pd.concat(rows) for name, rows in parts.items()}
    numbers = {x: value for x, value in asdict(fit.diagnostics).items() if type(value) is not tuple}
    tables["Diagnostics"] = pd.DataFrame([numbers])
    return workbook_bytes(document, {name: rows for name, rows in tables.items() if len(rows)})


def _document(
    fit: Fit, compared: Fit | None, scale: Scale | None, decisions: Sequence[Decision]
) -> Document:
    responses, followed = fit.responses, fit.layout.design.persons
    who = (
        f"{len(followed.levels):,} persons over time"
        if followed
        else f"{responses.n_persons:,} persons"
    )
    fits = [fit, compared] if compared else [fit]
    warnings = [provisional.notice(x) for x in fits if x.provisional_for]
    warnings += fit.missing
    if unsound := [x.model.name for x in fits if not x.diagnostics.converged]:
        warnings.append(f"Do not rely on these numbers: {' and '.join(unsound)} did not converge.")
    return Document(
        responses.name,
        f"{who}, {responses.n_items:,} items, model {fit.model.name}",
        " ".join(warnings),
        _sections(Shown.of(fits, medium="report", scale=scale, ask=answering(decisions))),
        [*fit_methods(fit), *(f"For comparison: {model_text(x.model)}" for x in fits[1:])],
    )


def _sections(both: Shown) -> list[Section]:
    others = [x.section for x in VIEWS.values() if x.section not in ("", *_LAST)]
    found: dict[str, list[Block]] = {title: [] for title in (*_FIRST, *others, *_LAST)}
    alone = both.with_fits(both.fits[:1])
    for view in VIEWS.values():
        shown = both if view.compares else alone
        if view.section and view.is_for(shown):
            found[view.section] += flattened(view.blocks(shown))
    return [
        Section(title, [y for x in blocks if isinstance(x, Verdict) for y in x.listed], blocks)
        for title, blocks in found.items()
    ]
