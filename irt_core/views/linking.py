"""What puts groups, waves or new items on one scale, and draws of ability on it."""

from irt_core.analysis.findings import thin_links
from irt_core.analysis.groups import means
from irt_core.analysis.items.bank import drift_findings, has_drift, items_on_scale
from irt_core.charts import groups as charts
from irt_core.charts.marks import HDI
from irt_core.data.values import counted
from irt_core.views.blocks import Blocks, Chart, Table, Verdict
from irt_core.views.groups import SECTION, fitted_to_screen, group_view, has_several
from irt_core.views.persons import plausible
from irt_core.views.registry import view
from irt_core.views.scale_link import drift_blocks
from irt_core.views.shown import Shown


def _drifted(shown: Shown) -> Blocks:
    yield Verdict(drift_findings(shown.fit), "unsure" if shown.fit.layout.drifted else "warning")


# Above the tabs, wherever the bank's scale is read. A report has it with the chart.
for _page in ("results", "groups", "decisions"):
    view(f"drifted_on_{_page}", page=_page, applies=has_drift, plotted=False)(_drifted)


@group_view(
    "drift", "Item bank", section="Drift from the bank", applies=lambda fit: fit.anchors is not None
)
def drift(shown: Shown) -> Blocks:
    if shown.in_report or not has_drift(shown.fit):
        yield Verdict(drift_findings(shown.fit))
    assert shown.fit.anchors is not None
    yield from drift_blocks(shown.fit.anchors, "the bank")


@group_view("bank", "Item bank", applies=lambda fit: fit.model.bank)
def bank(shown: Shown) -> Blocks:
    rows = shown.first(items_on_scale)
    yield Chart(
        "Items on the bank's scale",
        charts.bank_plot(shown.style, rows),
        f"Each marker is an item, with lines for its {HDI}s. New items show where they add to the "
        "bank.",
    )
    yield Table("Items on the bank's scale", shown.own(rows))


@group_view("design", "Design", applies=has_several)
def design(shown: Shown) -> Blocks:
    if not shown.first(thin_links):  # those are named above the tabs
        weakest = counted(shown.first(means.links)["common_items"].min(), "common item")
        yield Verdict([f"All groups are linked, by {weakest} or more."], "good")
    noun = shown.fit.layout.design.groups.name
    figure = charts.design_plot(shown.style, shown.first(means.booklet_design), noun)
    reading = "A cell is coloured where a group met an item. Items in several rows link them."
    yield Chart("Design", fitted_to_screen(shown, figure), reading)


@group_view(
    "links",
    "Design",
    section=SECTION,
    applies=lambda fit: has_several(fit) or fit.model.bank,
    plotted=False,
)
def links(shown: Shown) -> Blocks:
    yield Table("Links through common items", shown.first(means.links), sheet="Links")


group_view(
    "plausible_values",
    "Plausible values",
    applies=lambda fit: not fit.model.is_plain,
    plotted=False,
)(plausible)
