"""Score new people against a fit, and turn raw scores into abilities."""

from dataclasses import replace
from functools import partial
from secrets import token_hex
from typing import Any

import pandas as pd
import streamlit as st

from irt_core.data.responses import Responses
from irt_core.data.upload import Upload
from irt_core.decisions.pass_marks import classify
from irt_core.decisions.standard import Standard
from irt_core.scoring import persons
from irt_core.views import Shown
from irt_core.views.decisions import new_results
from irt_core.views.persons import WARM
from pages.widgets import data_upload
from pages.widgets.decision_editor import decided
from pages.widgets.display import plain, show_tabs, table
from pages.widgets.queued import worked_out
from pages.widgets.reporting_scale import choose_scale
from pages.widgets.shown import show_one
from pages.widgets.state import need_fits, own_model_first
from pages.widgets.views import draw, view_tabs


def keep_file(widget: str, key: str) -> None:
    file = st.session_state[widget]
    st.session_state[key] = {"name": file.name, "data": file.getvalue()} if file else None


def receive(shown: Shown) -> tuple[Responses, pd.DataFrame, list[str]] | None:
    """New persons' answers stay in the session, also on another page. They are never saved."""
    data = shown.fit.responses.fingerprint
    key, widget = f"scoring:{data}", f"score-file:{data}"
    label = "Answers of new people, under the same item names"
    file = data_upload.uploader(label, widget, on_change=keep_file, args=(widget, key))
    if not (kept := st.session_state.get(key)):
        return None
    if not file:  # Streamlit empties an uploader that was out of sight
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Scoring **{plain(kept['name'])}**.")
            st.button("Remove it", "score-remove", on_click=st.session_state.pop, args=(key, None))
    if kept.get("fit") != shown.fits[0].id:
        # Answers to its questions hold for any fit of these data.
        upload = kept.get("upload") or Upload(kept["data"], kept["name"])
        upload = replace(upload, like=shown.fit.responses)
        kept.update(fit=shown.fits[0].id, upload=upload, scored=None, ticket=token_hex())

    def settle(**options: Any) -> None:
        kept.update(upload=kept["upload"].with_options(**options), ticket=token_hex())

    with st.spinner("Reading…"):
        if not (answers := kept["upload"].outcome.responses):
            data_upload.show_questions(kept["upload"], settle)
            return None
    if not kept["scored"]:
        saved = shown.fits[0]
        with st.spinner("Scoring…"):
            found = worked_out(kept["ticket"], persons.score_with_cautions, saved, answers)
        kept["scored"] = answers, *found
    return kept["scored"]


def new_people(shown: Shown) -> None:
    if not (received := receive(shown)):
        items = "includes" if shown.fit.diagnostics.has_chains else "leaves out"
        st.caption(
            "The key, the scales and any reversed items come from the fit, so a person scores the "
            f"same alone as in a batch. A score's SD {items} the uncertainty about the items."
        )
        return
    answers, scores, cautions = received
    st.markdown(plain(" ".join(answers.notes)))
    for caution in cautions:
        st.warning(plain(caution), icon=":material/warning:")
    if "wle" in scores and not shown.ask(WARM):
        scores = scores.drop(columns=["wle", "wle_se"])
    scores = scale.added_to(scores, shown.fit) if scale else scores
    table(scores, f"Scores of {answers.name}", digits=2)
    for standard in decided(shown.fits[0], Standard):
        results(shown, standard, answers, cautions)


def results(shown: Shown, standard: Standard, answers: Responses, said: list[str]) -> None:
    """By the pass marks that were kept on the Decisions page."""
    kept = st.session_state[f"scoring:{shown.fit.responses.fingerprint}"]
    if kept.get("marked_by") != (key := (kept["ticket"], standard)):
        with st.spinner("Marking…"):
            kept["marked"] = worked_out(key, classify, shown.fits[0], standard, answers)
        kept["marked_by"] = key
    draw(new_results(kept["marked"], answers.name, said))


heading, choice = st.columns([5, 3], vertical_alignment="bottom")
heading.title("Score", anchor=False)
shown = show_one(own_model_first(need_fits()), "score-fit", choice)
if scale := choose_scale():
    st.caption(plain(scale.meaning(shown.fit)))
shown = replace(shown, scale=scale)
show_tabs({"New people": partial(new_people, shown)} | view_tabs("score", shown), "score")
