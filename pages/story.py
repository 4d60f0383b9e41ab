"""Why pooling helps, in six scenes and no formula."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from irt_core.charts import story as charts
from irt_core.errors import InputError
from irt_core.store.entries import SavedData
from irt_core.story import findings
from irt_core.story.pilots import PILOT_SIZES, Story, sizes_for
from irt_core.story.shelf import OWN_PILOTS, REAL_EXAMPLE, own_story, shipped_story, story_job
from pages.widgets import state
from pages.widgets.display import chart, download, plain
from pages.widgets.jobs import show_jobs

SCENES = ("Noise", "Pooling", "The amount", "More people", "The price", "The decision")
SOURCES = {"A simulated test": "simulated", "A real test (ICAR)": REAL_EXAMPLE, "Your data": None}


def go(step: int) -> None:
    st.session_state["scene"] = SCENES[step]


def told_on_own_data() -> Story:
    data = state.current_data()
    size = st.session_state.get("story-size", PILOT_SIZES[0])
    running = show_jobs(state.current_jobs())
    return (data and own_story(data, size)) or offer_to_tell(data, size, running)


def offer_to_tell(data: SavedData | None, size: int, running: bool) -> NoReturn:
    st.title("The same story, on your data", anchor=False)
    st.markdown(
        "We draw a small pilot from your file and fit it with and without pooling. The people left "
        f"out then judge both. Doing so for {OWN_PILOTS} pilots takes a minute or so."
    )
    if not data:
        st.page_link("pages/data.py", label="Upload a file first", icon=":material/upload:")
        st.stop()
    st.caption(f"{plain(data.name)}: {data.n_persons:,} persons, {data.n_items:,} items")
    choose_size()
    try:
        sizes_for(data.responses, size)
    except InputError as error:
        st.warning(plain(error), icon=":material/warning:")
        st.page_link("pages/data.py", label="Choose other data", icon=":material/table:")
        st.stop()
    st.button(
        "Tell the story",
        key="tell",
        type="primary",
        disabled=running,
        on_click=state.submit,
        args=(lambda: [story_job(state.store(), data, size)],),
    )
    st.stop()


def choose_size() -> None:
    st.segmented_control(
        "People in the pilot",
        PILOT_SIZES,
        default=PILOT_SIZES[0],
        required=True,
        key="story-size",
        persist_state="session",
    )


def choose_plan(story: Story) -> int:
    sizes = findings.sizes(story)[1:]
    st.markdown("**You had planned for**", width="content")
    return st.segmented_control(
        "People planned",
        sizes,
        default=findings.usual_plan(story),
        required=True,
        format_func="{:,} people".format,
        label_visibility="collapsed",
    )


st.html(Path(__file__).parent / "widgets" / "story.css")
with st.container(horizontal=True, vertical_alignment="center"):
    step = SCENES.index(
        st.segmented_control(
            "Scene",
            SCENES,
            default=SCENES[0],
            required=True,
            key="scene",
            bind="query-params",
            label_visibility="collapsed",
        )
    )
    last = step == len(SCENES) - 1
    if not last:
        arrow = ":material/arrow_forward:"
        st.button("Next", "next-scene", type="primary", icon=arrow, on_click=go, args=(step + 1,))
    st.space("stretch")
    source = st.selectbox(
        "Told on",
        list(SOURCES),
        key="on",
        bind="query-params",
        label_visibility="collapsed",
        width=185,
    )

name = SOURCES[source]
story = shipped_story(name) if name else told_on_own_data()
benchmark, heading = findings.benchmark_name(story), st.container(key="story-text", gap="xsmall")
if last:
    with st.container(horizontal=True, vertical_alignment="center"):
        scene = findings.decision(story, choose_plan(story))
        st.space("stretch")
        st.page_link("pages/planning.py", label="Plan your own test", icon=":material/calculate:")
        st.page_link("pages/data.py", label="Analyse your data", icon=":material/arrow_forward:")
    figure = charts.decision(scene)
elif step == 2:
    scene = findings.chosen(story)
    figure = charts.chosen(scene, findings.slider(story), benchmark)
else:
    find, draw = {
        0: (findings.noisy, charts.noisy),
        1: (findings.slider, charts.slider),
        3: (findings.more_people, charts.more_people),
        4: (findings.price, charts.price),
    }[step]
    scene = find(story)
    figure = draw(scene, benchmark)

heading.title(scene.headline, anchor=False)
heading.markdown(plain(scene.text))
with st.container(key="story-chart", height=440, border=False):
    chart(figure, f"{SCENES[step]}, {source}", height="stretch")
st.caption(plain(findings.basis(story) + findings.credit(name)))
with st.container(horizontal=True, vertical_alignment="bottom"):
    if not name:
        choose_size()
    download(story.rows, "Story", "Every estimate as CSV")
