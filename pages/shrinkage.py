"""The same data with and without pooling."""

import streamlit as st

from irt_core.analysis.shrinkage import headlines, shrinkage, shrinkage_summary
from irt_core.charts import shrinkage as charts
from irt_core.models.structure import structure
from pages.widgets.display import chart, refusals, show_tabs, table, trust
from pages.widgets.navigation import next_step
from pages.widgets.shown import Shown, note_items_on_prior, note_other_model, pick_fit
from pages.widgets.state import need_fits, need_twin

heading, left, right = st.columns([2, 3, 3], vertical_alignment="bottom")
heading.title("Shrinkage", anchor=False)
fits = need_fits(with_twin=True)
kinds = list(dict.fromkeys(saved.model.response for saved in fits))
options = st.container(horizontal=True, vertical_alignment="bottom")
kind = kinds[0]
if len(kinds) > 1:
    kind = options.selectbox(
        "Response model",
        kinds,
        format_func=lambda r: r.title + f" · {r.extra_prior}" * bool(r.extra_prior),
        key=f"shrinkage-response:{fits[0].id}:{len(fits)}",
        width=380,
        persist_state="session",
    )
fits = [saved for saved in fits if saved.model.response == kind]
# Of the fits that have the same persons, DIF and bank, the first stands for all.
alike = {tuple(structure(saved.model).values()): saved for saved in reversed(fits)}
lead = fits[0]
if len(alike) > 1:
    with options.container(width=380):
        lead = pick_fit(
            "Persons as in", [f for f in fits if f in alike.values()], "shrinkage-persons"
        )
fits = [saved for saved in fits if structure(saved.model) == structure(lead.model)]
need_twin(fits)

with left:
    unpooled = pick_fit("Without pooling", [f for f in fits if not f.model.pooled], "unpooled")
with right:
    pooled = pick_fit("With pooling", [f for f in fits if f.model.pooled], "pooled")
with refusals():
    with options:
        shown = Shown([unpooled, pooled]).in_chosen_form()
    rows = shrinkage(*shown.fits())
pair = charts.Pair(*shown.looks)
summary = shrinkage_summary(rows)
trust(unpooled)
trust(pooled)

for column, (headline, *details) in zip(
    st.columns(len(summary), border=True), headlines(summary).values(), strict=True
):
    column.markdown(f"**{headline}**  \n{' '.join(details)}")
note_items_on_prior(shown)


def overview() -> None:
    up, across, *_ = summary["parameter"]
    chart(
        charts.shrinkage_map(pair, rows, across, up),
        "Shrinkage",
        "Pooling lets items learn from each other. Each arrow takes one item from its estimate "
        "alone to its estimate with pooling: extreme and uncertain ones move the most.",
    )


def item_by_item() -> None:
    chart(
        charts.shifts_by_item(pair, rows),
        "Shrinkage by item",
        "Each arrow is one item's move; the most extreme estimates usually move the most.",
    )


def widths() -> None:
    chart(
        charts.widths_by_item(pair, rows),
        "Interval widths",
        "An arrow that points down is an interval that pooling made narrower.",
    )


def truth() -> None:
    note_other_model(shown)
    chart(
        charts.errors_by_item(pair, rows.dropna(subset="truth")),
        "Distance from the truth",
        "An arrow that points down is an estimate that pooling brought closer to the true value.",
    )


def tables() -> None:
    fits = {"unpooled_fit": pair.unpooled.name, "pooled_fit": pair.pooled.name}
    fits["formula"] = pair.pooled.formula
    table(summary.assign(**fits), "Shrinkage summary")
    table(rows.assign(**fits), "Shrinkage by item")


views = {"Overview": overview} if not kind.common_slope else {}
views |= {"Item by item": item_by_item, "Interval widths": widths}
if "truth" in rows:
    views["Toward the truth?"] = truth
views["Tables"] = tables
show_tabs(views, "shrinkage-view")
next_step("report", "write a report")
