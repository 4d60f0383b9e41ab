"""What a testlet or bifactor fit says about its passages."""

from functools import partial

from irt_core.analysis.items import curves, passages
from irt_core.charts.curves import standard_errors
from irt_core.charts.groups import MOST_ROWS, interval_plot
from irt_core.charts.style import GREY, Style
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Blocks, Chart, FitButton, Table, Verdict, note
from irt_core.views.registry import view
from irt_core.views.shown import Shown

_HEADINGS = {
    "median": "SD",
    "own_share": "the passage's share of variance",
    "worth": "worth, in items",
    "information_share": "share of the test's information",
}
_WITHOUT = Style("What a one-dimensional fit claims", GREY, dash="dash")


def _has_passages(fit: Fit) -> bool:
    return bool(fit.model.testlets)


passage_view = partial(view, tab="Passages", applies=_has_passages)


@passage_view("passages")
def passage_sds(shown: Shown) -> Blocks:
    rows = shown.first(passages.passage_effects)
    yield Verdict(passages.dependence_findings(rows))
    reading = (
        "A passage's SD is how far persons do better or worse on it than their general ability "
        "predicts, in units of that ability. At 0, its items are independent."
    )
    if shown.fit.model.testlets and shown.fit.model.testlets.bifactor:
        reading += " Here each item has its own slope on its passage, and the SD sums them up."
    drawn = rows
    if len(rows) > MOST_ROWS:
        drawn = rows.nlargest(MOST_ROWS, "median")
        reading += f" The {MOST_ROWS} largest are shown."
    figure = interval_plot(shown.style, list(drawn["passage"]), drawn, "SD", "Passage")
    yield Chart("Passages", figure, reading)
    yield Table("Passages", shown.own(rows), headings=_HEADINGS, printed=rows)
    yield note(
        "A passage's share of variance is its part of what its items have in common; the rest is "
        "the general ability. Its worth is the number of independent items like its own that "
        "would measure the general ability as well."
    )


@passage_view("passage_precision", applies=lambda fit: _has_passages(fit) and len(fit.persons))
def precision(shown: Shown) -> Blocks:
    model = passages.without_passages(shown.fit.model)
    stored = (x.fit for x in shown.available if x.model == model and len(x.fit.persons))
    other = next((x for x in stored if x.diagnostics.converged), None)
    if not (other := other or shown.first(passages.quick_one_dimensional)):
        yield note("A fit without the passages would show how far it overstates reliability.")
        yield FitButton("Fit the model without passages", [model], shown.fits[0].id)
        return
    yield Verdict([passages.reliability_finding(shown.fit, other)])
    totals = {
        shown.style: shown.first(curves.total_information),
        _WITHOUT: curves.total_information(other),
    }
    yield Chart(
        "Standard errors with and without passages",
        standard_errors({style: curves.standard_error(x) for style, x in totals.items()}),
        "How far a score is typically off, for a person who answers every item. Where the dashed "
        "line is lower, a fit that ignores the passages claims more precision than there is.",
    )


@view("general_ability", section="Passages", applies=_has_passages, plotted=False)
def general_ability(shown: Shown) -> Blocks:
    yield note(
        "With passages, a score is of the general ability. An item's estimates hold for a person "
        "who is average on its passage. Its curve averages over all persons, so it is flatter."
    )
