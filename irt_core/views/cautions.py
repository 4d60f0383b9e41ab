"""What must be read before a fit's numbers. On a page, it stands above the tabs."""

from functools import partial

from irt_core.analysis import findings
from irt_core.analysis.items import classical
from irt_core.analysis.items.variation import unused_categories, without_variation
from irt_core.analysis.names import MML_TERMS
from irt_core.analysis.pooling.recovery import other_model
from irt_core.charts.marks import ON_PRIOR
from irt_core.data.values import listed
from irt_core.engines import provisional
from irt_core.models.structure import structure
from irt_core.views.blocks import Blocks, Link, Verdict, note
from irt_core.views.registry import view
from irt_core.views.shown import NamedFit, Shown

_MOST_NAMED = 12
caution = partial(view, plotted=False)


def doubts(named: NamedFit) -> Blocks:
    """That a fit is provisional or incomplete, did not converge or had divergences, if it is so."""
    if notice := provisional.notice(named.fit):
        yield Verdict([notice], "warning", f"{named.name}.")
    if named.fit.missing:
        yield Verdict(named.fit.missing, "warning", f"{named.name} is incomplete.")
    run = named.fit.diagnostics
    if not run.converged:
        lead = f"{named.name} did not converge, so do not rely on its numbers."
        yield Verdict([" ".join(run.problems)], "warning", lead)
    elif run.divergences:
        total = run.chains * run.draws_per_chain
        yield note(f"{named.name}: {run.divergences:,} of {total:,} draws diverged.")


@caution("reading", section="The test")
def reading(shown: Shown) -> Blocks:
    yield Verdict(findings.doubts_about_reading(shown.fit), "warning")
    if shown.in_report:  # among the pages, Data has these
        yield Verdict(classical.cautions(shown.fit.responses))


@caution("items_on_prior")
def items_on_prior(shown: Shown) -> Blocks:
    responses = shown.fit.responses
    unused = {
        item: f"beside {listed(labels)}, which nobody chose"
        for item, labels in unused_categories(responses).items()
    }
    if reasons := list((without_variation(responses) | unused).items()):
        names = ", ".join(f"{item} ({why})" for item, why in reasons[:_MOST_NAMED])
        more = len(reasons) - _MOST_NAMED
        rest = f", and {more} more that the tables mark" if more > 0 else ""
        sentence = f"{ON_PRIOR} The data cannot settle these estimates: {names}{rest}."
        yield Verdict([sentence], "unsure")


@caution("mml_terms", section="Item review", applies=lambda fit: not fit.diagnostics.has_chains)
def mml_terms(shown: Shown) -> Blocks:
    yield note(MML_TERMS)


@caution("overall", section="Dimensions", applies=lambda fit: fit.model.latent.multidimensional)
def overall(shown: Shown) -> Blocks:
    yield note(
        "With several dimensions, an item's discrimination is its MDISC and its difficulty its "
        "MDIFF, and a curve follows its item's own direction. For an item on one dimension, these "
        "are its slope, difficulty and curve on that dimension."
    )
    yield Link("dimensions", "By dimension")


@caution("scales")
def scales(shown: Shown) -> Blocks:
    model = shown.fit.model
    if any(structure(x.model) != structure(model) for x in shown.fits):
        sentence = (
            "These fits differ in their persons' population, DIF or bank, so their scales can "
            "differ in origin and unit."
        )
        yield Verdict([sentence], "warning")
    if model.dif:
        yield note("With DIF, an item's curve and estimates are its average over the groups.")
    if not model.is_plain:
        yield Link("groups", "Groups, clusters and waves")


@caution("thin_links", page="groups", section="The test")
def thin_links(shown: Shown) -> Blocks:
    yield Verdict(findings.doubts_about_reading(shown.fit), "warning")
    yield Verdict(shown.first(findings.thin_links), "warning")


def other_truth(shown: Shown) -> Blocks:
    yield from map(note, dict.fromkeys(filter(None, shown.each(other_model).values())))
