"""What was understood of the current data, and their classical statistics."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from irt_core.analysis.items import classical
from irt_core.analysis.items.dimensionality import dimensionality, separate_scales
from irt_core.charts import classical as charts
from irt_core.data.data_set import DataSet
from irt_core.data.reading.distractors import why_not_rekey
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.simulation.link import to_query
from irt_core.store import data_sets
from irt_core.store.entries import SavedData
from pages.widgets import data_dimensions, data_editing, data_settings
from pages.widgets.data_editing import editor
from pages.widgets.display import chart, plain, show_tabs, table
from pages.widgets.links import offer_link
from pages.widgets.state import current_model

T = TypeVar("T")
_MOST_KEYS = 4


def show_summary(data: SavedData, responses: Responses) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(responses.name), anchor=False)
        data_settings.offer_undo()
        if query := to_query(responses, current_model()):
            offer_link(query, "these simulated data, and your model without any item bank")
        if st.button(
            "Next: choose a model", key="next", type="primary", icon=":material/function:"
        ):
            st.switch_page("pages/model.py")
    _headline(responses)
    _warnings(data, responses)
    # Only an open one is drawn, since its controls need the file parsed.
    label = "Change how the data are read: reversed and dropped items, key, roles, codes, weights"
    settings = st.expander(label, key="settings", on_change="rerun")
    if settings.open and (data_set := data_editing.current()):
        with settings:
            data_settings.show_settings(data_set)

    views = {
        "Items": _items,
        "How many dimensions?": data_dimensions.show,
        "By total score": _by_score,
    }
    if responses.rated:
        views["Categories"] = _categories
    if not responses.options.empty:
        views["Options chosen"] = _options
    if not responses.item_features.empty:
        views["Item features"] = _features
    views["Responses"] = _responses
    show_tabs(views, "data-view", responses)


def _headline(responses: Responses) -> None:
    missing = responses.scores.size - int(responses.answered.sum())
    alpha = _computed(classical.alpha, responses)
    effective = responses.effective_weights.sum()
    figures = {
        "Persons": f"{responses.n_persons:,}",
        **({"Effective persons": f"{effective:,.0f}"} if responses.weighted else {}),
        "Items": f"{responses.n_items:,}",
        "Missing cells": f"{missing:,} ({missing / responses.scores.size:.1%})",
        "Cronbach's alpha": "–" if alpha.value is None else f"{alpha.value:.2f}",
    }
    with st.container(horizontal=True, gap="large"):
        for name, figure in figures.items():
            st.metric(name, figure, width="content")
    st.markdown(plain(" ".join([*responses.notes, alpha.basis])))


def _warnings(data: SavedData, responses: Responses) -> None:
    source = data_sets.source_id(data)
    if _computed(separate_scales, responses):
        st.info(plain(dimensionality(responses).verdict), icon=":material/hub:")
        data_dimensions.offer_model(dimensionality(responses), "use-scales-above")
    in_doubt = _computed(classical.directions_by_scale, responses)
    # Several would push the charts off the screen.
    title = f"{len(in_doubt)} scales have items that may be reverse-keyed"
    place = st.expander(title, icon=":material/swap_vert:") if len(in_doubt) > 1 else st.container()
    for found in in_doubt:
        place.warning(plain(found), icon=":material/swap_vert:")
        row = place.container(horizontal=True)
        for at, items in enumerate(found.to_reverse):
            if reason := data_sets.why_not_reverse(data, items[0]):
                place.caption(plain(reason))
                break
            more = f" and {len(items) - 3} more" if len(items) > 3 else ""
            row.button(
                plain(f"Reverse {', '.join(items[:3])}{more}"),
                key=f"reverse-set:{data.id}:{found.scale}{at}",
                on_click=editor(source, DataSet.with_reversed),
                args=({item: not responses.coding_of(item).reversed for item in items},),
            )
    doubts = _computed(classical.doubtful_keys, responses)
    for doubt in doubts[:_MOST_KEYS]:
        st.warning(plain(doubt), icon=":material/key:")
        if reason := why_not_rekey(responses, doubt.item):
            st.caption(plain(reason))
        elif doubt.better:
            st.button(
                plain(f"Change the key of {doubt.item} to {doubt.better}"),
                key=f"better-key:{data.id}:{doubt.item}",
                on_click=editor(source, DataSet.with_keys),
                args=({doubt.item: doubt.better},),
            )
    if more_doubts := [doubt.item for doubt in doubts[_MOST_KEYS:]]:
        st.warning(
            plain(f"Also check the keys of {listed(more_doubts, 30)}."), icon=":material/key:"
        )
    if cautions := _computed(classical.cautions, responses):
        st.info(plain("\n".join(cautions)), icon=":material/info:")


def _items(responses: Responses) -> None:
    statistics = _computed(_item_statistics, responses)
    found = _computed(classical.directions_by_scale, responses)
    opposed = tuple(item for sets in found for item in sets.opposed)
    whole = "their scale" if _computed(separate_scales, responses) else "the test"
    doubtful = tuple(doubt.item for doubt in _computed(classical.doubtful_keys, responses))
    left, right = st.columns(2, gap="medium")
    with left:
        chart(
            charts.item_map(statistics, opposed + doubtful),
            "Items",
            "Easy items, with high scores, lie to the right. Items near the top agree with the "
            f"rest of {whole}; those near zero or below it do not.",
        )
    with right:
        headings = {
            "proportion_correct": "correct",
            "proportion_of_maximum": "of maximum",
            "mean_score": "mean",
            "item_rest_correlation": "item-rest r",
        }
        table(
            statistics if statistics["note"].any() else statistics.drop(columns="note"),
            "Item statistics",
            column_config={
                name: st.column_config.NumberColumn(heading, format="%.2f")
                for name, heading in headings.items()
            },
        )


def _item_statistics(responses: Responses) -> pd.DataFrame:
    return classical.item_statistics(responses, _computed(separate_scales, responses))


def _category_statistics(responses: Responses) -> pd.DataFrame:
    return classical.category_statistics(responses, _computed(separate_scales, responses))


def _by_score(responses: Responses) -> None:
    by_score = _computed(classical.by_total_score, responses)
    items = st.multiselect(
        "Items", responses.items, responses.items[:4], key=f"curves:{hash(responses.items)}"
    )
    chart(
        charts.score_curves(by_score, items),
        "Items by total score",
        f"A sound item's line rises. Larger markers stand for more persons. {by_score.basis}",
    )
    table(by_score.rows, "Items by total score")


def _categories(responses: Responses) -> None:
    statistics = _computed(_category_statistics, responses)
    item = st.selectbox("Item", responses.items, width=320)
    chart(
        charts.category_bars(statistics, item),
        "Categories",
        "Above each bar is its choosers' share of the points on the other items, which should "
        "rise from left to right.",
    )
    table(statistics, "Categories")


def _options(responses: Responses) -> None:
    frequencies = classical.option_frequencies(responses)
    item = st.selectbox("Item", frequencies["item"].unique())
    chart(
        charts.option_bars(frequencies, item),
        "Options chosen",
        "Those who chose the right answer should do best on the other items. If those who chose "
        "another option do better, check the key.",
    )
    table(frequencies, "Options chosen")


def _features(responses: Responses) -> None:
    features = responses.item_features.drop(columns="item", errors="ignore")
    table(features.reset_index(), "Item features", users_columns=True)


def _responses(responses: Responses) -> None:
    table(_computed(_scored_table, responses), "Scored responses", users_columns=True)


def _scored_table(responses: Responses) -> pd.DataFrame:
    columns = zip(responses.items, responses.scores.T, ~responses.answered.T, strict=True)
    scores = {item: pd.arrays.IntegerArray(values, blank) for item, values, blank in columns}
    person = "person"
    while person in scores or person in responses.covariates:
        person += "_id"
    return pd.DataFrame({person: responses.persons, **responses.covariates, **scores})


def _computed(analysis: Callable[[Responses], T], responses: Responses) -> T:
    """Kept for the current data only, so that a rerun computes nothing."""
    owner, results = st.session_state.get("classical", (None, {}))
    if owner is not responses:
        results = dict[str, Any]()
        st.session_state["classical"] = responses, results
    if analysis.__name__ not in results:
        results[analysis.__name__] = analysis(responses)
    return results[analysis.__name__]
