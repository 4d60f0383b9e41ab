"""A fit as files to pass on."""

import streamlit as st

from irt_core.engines.baselines import FIXED, POOLING
from irt_core.exports import safe_file_name
from irt_core.models.model import Model
from irt_core.report.files import report_bytes
from irt_core.store.pairing import counterpart
from pages.widgets import state
from pages.widgets.choices import kept
from pages.widgets.decision_editor import decided
from pages.widgets.display import plain, refusals
from pages.widgets.queued import file_button
from pages.widgets.reporting_scale import choose_scale
from pages.widgets.shown import pick_fit, trust

FILES = {
    ".html": (
        "Download the report",
        "description",
        "The item review, findings in plain words, charts, tables, diagnostics and methods. It is "
        "one HTML file that opens offline; print it for a PDF. It names no person.",
    ),
    ".xlsx": (
        "Excel workbook",
        "table",
        "The findings, and every table in full: the review, items, raw scores, diagnostics, and "
        "each person's ID and score.",
    ),
    ".zip": (
        "Script and Stan program",
        "code",
        "A Python script that makes this fit again, with the model and the Stan program. It holds "
        "every person's ID and answers.",
    ),
}


def fit_too(model: Model, saved: state.SavedFit) -> None:
    state.launch([model])
    state.show_fit(saved)


heading, choice = st.columns([5, 3], vertical_alignment="bottom")
heading.title("Report", anchor=False)
fits = state.own_model_first(state.need_fits())
with choice:
    saved = pick_fit(fits, "report-fit")
with refusals():
    trust(saved)
other = counterpart(saved, fits)

cards = st.columns(len(FILES), border=True)
if other:
    kind = "with" if other.model.pooled else "without"
    label = f"Show what pooling did, against {plain(other.name)} ({kind} pooling)"
    other = other if st.toggle(label, True, **kept("report-compared")) else None
elif not any(job.active for job in state.current_jobs()):
    lacking = (FIXED if saved.model.pooled else POOLING).model(saved.model)
    st.button(
        f"Fit {plain(lacking.name)} too, so that the report shows what pooling did",
        key="fit-lacking",
        icon=":material/add:",
        on_click=fit_too,
        args=(lacking, saved),
    )
scale, decisions = choose_scale(), decided(saved)
if decisions:
    st.caption("The report and the workbook have what you kept on the Decisions page.")

for card, (suffix, (name, icon, about)) in zip(cards, FILES.items(), strict=True):
    with card:
        file_button(
            name,
            safe_file_name(f"{saved.data_name} {saved.name}") + suffix,
            (*((x.id, x.name, x.data_name) for x in (saved, other) if x), scale, repr(decisions)),
            (report_bytes, saved, suffix, other, scale, decisions),
            f"report:{suffix}",
            icon=f":material/{icon}:",
            type="primary" if suffix == ".html" else "secondary",
            width="stretch",
        )
    card.markdown(about)
st.caption("A study has its report under **Report**, on the simulation lab's pages.")
