"""The reporting scale, which the Score and Report pages share."""

import streamlit as st

from irt_core.scoring.scale import Scale


def choose_scale() -> Scale | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        wanted = st.toggle(
            "Add a reporting scale",
            key="scale-on",
            persist_state="session",
            help="Scores in the units that your readers know, in place of mean 0 and SD 1.",
        )
        if not wanted:
            return None
        mean, sd = (
            st.number_input(
                label,
                least,
                1e6,
                usual,
                1.0,
                "%g",
                f"scale:{label}",
                width=150,
                persist_state="session",
            )
            for label, least, usual in (("Mean", -1e6, Scale.mean), ("SD", 0.001, Scale.sd))
        )
    return Scale(mean, sd)
