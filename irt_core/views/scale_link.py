"""One fit on another's scale: for the Decisions page, the link's report, and a notebook."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from irt_core.analysis.linking.anchors import same_names
from irt_core.analysis.linking.link import ScaleLink, link
from irt_core.charts import linking as charts
from irt_core.errors import InputError
from irt_core.posterior.fit import Fit
from irt_core.scoring.scale import Scale
from irt_core.views.blocks import Blocks, Chart, Details, Table, Verdict, flattened, note
from irt_core.views.options import Several, Switch
from irt_core.views.shown import NamedFit, Shown

_KEEP = Switch(
    "keep_drifted",
    "Keep anchors that have drifted",
    False,
    "An anchor is an item in both fits. One that has become easier or harder, as after a leak or "
    "a change of wording, would pass for a change in the persons, so it is left out by default.",
)
_CHARTS = {"anchors": "Drift of the anchors", "raw_scores": "From raw score to raw score"}


def asked_link(shown: Shown, to: NamedFit) -> ScaleLink:
    """The link from the leading fit, as its controls have it.

    A form's items can be chosen where nobody took them all, as with booklets.
    """
    own = shown.fits[0]
    items = own.fit.responses.items
    common = {items[k]: items[k] for k in same_names(items, to.fit.responses.items)}
    chosen = (
        shown.ask(Several("anchors", "Anchors", [], common, "All common items")) if common else []
    )
    found = shown.against(to, _link, tuple(chosen) or None, shown.ask(_KEEP))
    forms = [
        shown.ask(Several(name, label, [], {x: x for x in fit.responses.items}, "All")) or None
        if not fit.responses.answered.all(axis=1).any()
        else None
        for name, label, fit in (
            ("items", "This form's items, for raw scores", own.fit),
            ("to_items", "The other form's items", to.fit),
        )
    ]
    return found.with_forms(*forms)


def _link(fit: Fit, to: Fit, anchors: Sequence[str] | None, keep_drifted: bool) -> ScaleLink:
    return link(fit, to, anchors=anchors, keep_drifted=keep_drifted)


def link_blocks(found: ScaleLink, scale: Scale | None = None) -> Blocks:
    yield note(
        f"First fit: {described(found.fit)}. Second, whose scale is kept: {described(found.to)}."
    )
    yield Verdict(found.warnings, "warning")
    yield Verdict(found.findings())
    yield from map(note, found.notes)
    yield from drift_blocks(found.anchors, "the second fit")
    yield from _raw_scores(found)
    yield Details("The link, and scores and items on the second scale", _tables(found, scale))


def drift_blocks(anchors: pd.DataFrame, since: str) -> Blocks:
    shown = (
        "Each row is an anchor"
        if len(anchors) <= charts.MOST_ANCHORS
        else (f"The rows are the {charts.MOST_ANCHORS} most doubtful of {len(anchors):,} anchors")
    )
    yield Chart(
        _CHARTS["anchors"],
        charts.drift_plot(anchors),
        f"{shown}: its change from {since}, for persons of equal ability, with a 95% range. One "
        "logit harder takes an item from 73% right to 50%. The table's shares are of an item's "
        "points, for one typical person.",
    )
    headings = {
        "share": "share right",
        "share_before": f"in {since}",
        **{
            f"{x}_by_{end}": text
            for x in ("harder", "steeper")
            for end, text in (("low", "95% from"), ("high", "to"))
        },
    }
    rows = anchors.sort_values("status", kind="stable")
    yield Table("Anchors", rows, headings=headings, significant=False)


def described(fit: Fit) -> str:
    return f"{fit.responses.name} ({fit.model.name}, {fit.responses.n_persons:,} persons)"


def _raw_scores(found: ScaleLink) -> Blocks:
    try:
        table = found.raw_scores()
    except InputError as error:
        yield Verdict([str(error)], "warning")
        return
    yield Verdict(found.form_notes(), "unsure")
    middle, top = table.iloc[len(table) // 2], table.iloc[-1]
    yield Verdict(
        [
            f"A raw score of {middle['raw_score']:.0f} out of {top['raw_score']:.0f} on the first "
            f"form is worth {middle['equivalent']:.1f} out of {top['equivalent']:.0f} on the "
            f"second (95% range {middle['hdi_low']:.1f} to {middle['hdi_high']:.1f})."
        ]
    )
    as_gain = bool(top["raw_score"] == top["equivalent"])
    above = " Above zero, the first form is the harder." if as_gain else ""
    yield Chart(
        _CHARTS["raw_scores"],
        charts.equivalents_plot(table, as_gain),
        f"The score on the second form that takes the same ability.{above} The band is the "
        "conversion's own 95% range, which more persons would narrow; it is not a person's.",
    )
    headings = {"raw_score": "first form", "equivalent": "second form"}
    yield Table("Equivalent raw scores", table, headings=headings, significant=False)


def _tables(found: ScaleLink, scale: Scale | None) -> Blocks:
    yield Table("The link", found.constants(), digits=3)
    if len(found.fit.persons):
        persons = found.persons()
        if scale:
            yield note(f"Scaled scores are the second fit's. {scale.meaning(found.to)}")
        yield Table("Linked persons", scale.added_to(persons, found.to) if scale else persons)
    yield Table("Linked items", found.items(), hidden=["formula"])


def plot_link(link: ScaleLink, name: str = "anchors") -> go.Figure:
    """A link's chart: "anchors" for their drift, or "raw_scores" for their equivalents."""
    if name not in _CHARTS:
        raise InputError(f"A link has no chart named {name!r}. Choose from: {', '.join(_CHARTS)}.")
    said = ""
    for block in flattened(link_blocks(link)):
        if isinstance(block, Chart) and block.name == _CHARTS[name]:
            return block.figure.update_layout(template="plotly_white")
        said = " ".join(block.listed) if isinstance(block, Verdict) else said
    raise InputError(said)
