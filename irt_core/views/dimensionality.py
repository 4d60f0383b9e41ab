"""How many dimensions the responses have, whatever the fit assumed."""

from irt_core.analysis.items.dimensionality import Dimensionality, dimensionality
from irt_core.charts.dimensionality import charts
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Beside, Blocks, Table, Verdict, note
from irt_core.views.registry import view
from irt_core.views.shown import Shown


def of_fit(fit: Fit) -> Dimensionality:
    return dimensionality(fit.responses)


@view("dimensionality", "How many dimensions?", page="checks")
def how_many(shown: Shown) -> Blocks:
    found = shown.first(of_fit)
    ignored = found.are_separate and not shown.fit.model.latent.multidimensional
    sentences = [found.verdict, *(["This fit has one dimension."] if ignored else [])]
    yield Verdict([" ".join(sentences)], "warning" if ignored else "unsure")
    yield from (Beside([chart]) for chart in charts(found))
    if found.scales:
        yield Table("Proposed scales", found.items, significant=False)
    if found.basis:
        yield note(found.basis)
