"""The Decisions page's tab that puts the chosen fit on the scale of another saved one."""

from dataclasses import replace

import streamlit as st

from irt_core.exports import safe_file_name
from irt_core.report.files import report_bytes
from irt_core.store.names import numbered
from irt_core.views import Shown
from irt_core.views.scale_link import asked_link, link_blocks
from pages.widgets import state
from pages.widgets.choices import kept
from pages.widgets.queued import file_button
from pages.widgets.views import draw

_FILES = {
    ".html": "Download the link's report",
    ".xlsx": "Excel workbook, with each person's score",
}


def show(shown: Shown) -> None:
    own = shown.fits[0]
    st.markdown(
        "Two forms, or two years, can be compared if they have some items in common. Linking puts "
        "this fit's scores on the other's scale, and says which raw scores are worth the same."
    )
    others = {
        saved.id: replace(saved, data_name=data.name) if data else saved
        for data, fits in state.store().fits_by_data()
        for saved in fits
        if saved.id != own.id
    }
    labels: dict[str, str] = {}  # a box tells its options apart by these
    for saved in sorted(others.values(), key=lambda x: x.created):
        label = f"{saved.data_name}: {saved.name}, {saved.n_persons:,} × {saved.n_items:,}"
        labels[saved.id] = numbered(label, labels.values())
    if not others:
        st.info(
            "There is no other fit yet. Load the other form's answers, and fit them.",
            icon=":material/link:",
        )
        st.page_link("pages/data.py", label="Load other data", icon=":material/upload:")
        return
    chosen = st.selectbox(
        "The fit whose scale is kept, such as last year's",
        list(others),
        None,
        labels.__getitem__,
        placeholder="Choose a saved fit",
        width=480,
        **kept(f"link-to:{own.id}"),
    )
    if chosen is None:
        return
    found = asked_link(shown, others[chosen])
    draw(link_blocks(found, shown.scale))
    name = safe_file_name(f"{found.fit.responses.name} linked to {found.to.responses.name}")
    about = own.id, chosen, tuple(found.anchors["item"][found.anchors["used"]]), found.forms
    with st.container(horizontal=True):
        for suffix, label in _FILES.items():
            recipe = report_bytes, found, suffix, None, shown.scale
            file_button(
                label,
                name + suffix,
                (about, shown.scale),
                recipe,
                f"link:{suffix}",
                icon=":material/download:",
            )
