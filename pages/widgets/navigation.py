"""The menu: the main path in its order, and everything else in three groups."""

import streamlit as st

LANDING = "story"
GROUPS = {
    "": (
        (LANDING, "Why pool?", "lightbulb"),
        ("data", "Data", "counter_1"),
        ("model", "Model", "counter_2"),
        ("fit", "Fit", "counter_3"),
        ("results", "Results", "counter_4"),
        ("decisions", "Decisions", "counter_5"),
        ("shrinkage", "Shrinkage", "counter_6"),
        ("report", "Report", "counter_7"),
    ),
    "Go further": (
        ("checks", "Checks", "fact_check"),
        ("score", "Score", "grading"),
        ("groups", "Groups", "groups"),
        ("dimensions", "Dimensions", "hub"),
        ("samplers", "Samplers", "speed"),
        ("saved", "Saved", "folder_open"),
    ),
    "Teach and plan": (
        ("workshop", "Workshop", "school"),
        ("planning", "Planning", "calculate"),
        ("adaptive", "Adaptive tests", "alt_route"),
    ),
    "Simulation lab": (
        ("study_accuracy", "Accuracy", "target"),
        ("study_spread", "Relative bias violins", "graphic_eq"),
        ("study_widths", "HDI widths", "width"),
        ("study_correction", "Correction: before/after boxplots", "healing"),
        ("study_critical", "Critical spread", "flag"),
        ("study_tables", "Beside the paper", "compare_arrows"),
        ("study_fits", "Single fits", "list"),
        ("study_run", "Run a study", "science"),
    ),
}


def current_page() -> st.Page:
    pages = {
        group: [
            st.Page(f"pages/{x}.py", title=title, icon=f":material/{icon}:", default=x == LANDING)
            for x, title, icon in rows
        ]
        for group, rows in GROUPS.items()
    }
    return st.navigation(pages, position="top")


def next_step(page: str, label: str) -> None:
    """At the foot of a page of the main path."""
    st.page_link(f"pages/{page}.py", label=f"Next: {label}", icon=":material/arrow_forward:")
