"""The study on show, its filters, and the summaries computed from it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, get_args

import streamlit as st

from irt_core.analysis.names import noun
from irt_core.charts.study_lines import factor_title, level_text, model_looks
from irt_core.charts.style import Look
from irt_core.exports import safe_file_name
from irt_core.study import criteria
from irt_core.study.catalogue import SHIPPED, SHIPPED_FOLDER, is_inside, own_studies
from irt_core.study.folder import is_running
from irt_core.study.results import Estimate, Selection, Study
from pages.widgets.display import plain, refusals
from pages.widgets.state import store

T = TypeVar("T")
PICKER = "study"
ERRORS = "Bars reach two Monte Carlo standard errors each way."


def studies() -> dict[str, str]:
    """Titles by folder."""
    home = store().folder
    shipped = {str(SHIPPED_FOLDER / name): title for name, title in SHIPPED.items()}
    own = {str(at): at.name if is_inside(home, at) else str(at) for at in own_studies(home)}
    return shipped | own


@st.cache_resource(max_entries=4, show_spinner=False)
def open_study(folder: str) -> Study:
    return Study(folder)


def choose_fits(
    key: str = PICKER, first: str = "paper", *, usual: Estimate = "median", need_used: bool = True
) -> Selection:
    """The row of choices that every page of the lab starts with."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = _pick_study(key, first)
        estimate: Estimate = st.segmented_control(
            "Estimate",
            get_args(Estimate),
            default=usual,
            required=True,
            format_func=lambda name: f"Posterior {name}",
            key=f"study-estimate:{usual}",
            persist_state="session",
            help="In small samples the mean of a steep item's discrimination can be far out.",
        )
        with refusals(), st.spinner("Reading the study…"):
            selection = open_study(folder).select(estimate=estimate)
        with st.popover("Filter", icon=":material/filter_list:"):
            selection = _filtered(selection)
        with st.popover("Report", icon=":material/description:"):
            _offer_reports(selection)
    _describe(selection, need_used)
    return selection


def choose_study(key: str, first: str) -> Selection:
    """For a page with choices of its own."""
    with st.spinner("Reading the study…"):
        return open_study(_pick_study(key, first)).select()


def choose_level(
    selection: Selection,
    factor: str,
    label: str,
    usual: float,
    page: str,
    words: Callable[[Any], str] = "{:,g}".format,
) -> Selection:
    """One level of a factor, at first the one nearest to the usual."""
    levels = selection.levels(factor)
    level = st.selectbox(
        label,
        levels,
        levels.index(min(levels, key=lambda level: abs(level - usual))),
        format_func=words,
        key=f"{page}:{factor}:{levels}",
        persist_state="session",
    )
    return selection.narrowed(**{factor: [level]})


def choose_spread(selection: Selection, page: str) -> Selection:
    def words(tau: float) -> str:
        return f"{'A little' if tau <= 0.1 else 'As usual' if tau <= 0.4 else 'A lot'} (SD {tau:g})"

    return choose_level(selection, "tau_a", "Discriminations differ", 0.25, page, words)


def _pick_study(key: str, first: str) -> str:
    titles = studies()
    return st.selectbox(
        "Study",
        list(titles),
        list(SHIPPED).index(first),
        format_func=titles.__getitem__,
        key=key,
        persist_state="session",
        width=330,
    )


def _offer_reports(selection: Selection) -> None:
    def content(suffix: str) -> bytes:
        from irt_core.report.files import report_bytes  # most visits never ask for one

        return report_bytes(selection, suffix)

    empty = not computed(criteria.counts, selection).iloc[0][["converged", "flagged"]].sum()
    for suffix, label in ((".html", "Report, as one HTML file"), (".xlsx", "Excel workbook")):
        st.download_button(
            label,
            partial(content, suffix),
            safe_file_name(selection.folder.name) + suffix,
            key=f"study-report:{suffix}",
            icon=":material/download:",
            on_click="ignore",
            disabled=empty,
        )
    st.caption("Both follow the filter and the estimate.")


def _filtered(selection: Selection) -> Selection:
    where = {}
    for factor in ("model", *selection.plan.factors):
        if len(levels := selection.levels(factor)) > 1:
            where[factor] = st.multiselect(
                factor_title(factor),
                levels,
                format_func=level_text,
                placeholder="All",
                key=f"study-filter:{selection.folder}:{factor}",
                persist_state="session",
                width=360,
            )
    keep = st.toggle("Keep unconverged fits", key="study-keep", persist_state="session")
    chosen = {factor: levels for factor, levels in where.items() if levels}
    return replace(selection, keep_unconverged=keep).narrowed(**chosen)


def _describe(selection: Selection, need_used: bool) -> None:
    if is_running(selection.folder):
        share = selection.stored / selection.plan.n_fits
        st.progress(share, f"Running: {selection.stored:,} of {selection.plan.n_fits:,} fits")
        # Redrawing a large study takes CPU from its fits, and changes little.
        redraw_in(3 + selection.stored / 20_000)
    elif selection.stored < selection.plan.n_fits:
        st.info(f"This study stopped at {selection.stored:,} of {selection.plan.n_fits:,} fits.")
    found = computed(criteria.counts, selection).iloc[0]
    kept = found["unconverged"] if selection.keep_unconverged else 0
    used = found["converged"] + found["flagged"] + kept
    filters = "; ".join(
        f"{factor_title(name)}: {', '.join(map(level_text, levels))}"
        for name, levels in selection.where.items()
    )
    st.caption(
        f"{used:,} fits are used, of which {found['flagged']:,} are flagged for few effective "
        f"draws or divergences. {found['unconverged']:,} did not converge and are "
        f"{'kept' if kept else 'left out'}; {found['failed']:,} failed."
        + (f" **Filtered to** {plain(filters)}." if filters else "")
    )
    if not (used if need_used else found.sum()):
        st.info("There are no fits to show for this selection.")
        st.stop()


def redraw_in(seconds: float) -> None:
    drawn = time.monotonic()

    @st.fragment(run_every=seconds)
    def wait() -> None:
        if time.monotonic() - drawn > seconds / 2:
            st.rerun()

    wait()


def need_pooled(selection: Selection) -> Selection:
    pooled = selection.pooled()
    if not pooled.models or not computed(criteria.summary, pooled, (), ("bias",))["fits"].any():
        st.info("This needs fits of a model that pools its items, such as oh2pl.")
        st.stop()
    return pooled


def pooled_unless_asked(selection: Selection) -> Selection:
    """For the views in which the paper has only its hierarchical models."""
    mixed = 0 < len(selection.pooled().models) < len(selection.models)
    label = "Add the models without pooling"
    if mixed and not st.toggle(label, key="study-unpooled", persist_state="session"):
        return need_pooled(selection)
    return selection


def choose_parameter(names: Sequence[str] = ("a", "b")) -> str:
    return st.segmented_control(
        "Parameter",
        names,
        default=names[0],
        required=True,
        format_func=lambda name: noun(name).capitalize(),
        key="study-parameter",
        persist_state="session",
    )


def choose_factor(
    label: str, selection: Selection, first: str, taken: tuple[str | None, ...]
) -> str | None:
    """One of the factors that vary, for the panels of a chart, or none."""
    free = [name for name in selection.plan.factors if name not in taken]
    options = [None, *(name for name in free if len(selection.levels(name)) > 1)]
    return st.selectbox(
        label,
        options,
        options.index(first) if first in options else 0,
        format_func=lambda name: factor_title(name) if name else "None",
        key=f"study-panels:{label}:{first}:{options}",
        persist_state="session",
        width=150,
    )


def looks(selection: Selection) -> dict[str, Look]:
    return model_looks(selection.plan.models)


def computed(summary: Callable[..., T], selection: Selection, *arguments: Any) -> T:
    """Remembered until the study grows. The result is shared, so it must not be changed."""
    name = f"{summary.__module__}.{summary.__qualname__}"
    return _remembered(selection.key, name, arguments, summary, selection)


@st.cache_resource(max_entries=48, show_spinner="Summarising…")
def _remembered(
    key: str, name: str, arguments: tuple[Any, ...], _summary: Callable[..., Any], _of: Selection
) -> Any:
    return _summary(_of, *arguments)
