"""Seven lessons: predict, try it, and check."""

from dataclasses import asdict

import streamlit as st

from irt_core.errors import InputError
from irt_core.simulation.link import is_link
from irt_core.store.entries import SavedFit
from irt_core.teaching.workshop import experiments as experiments
from irt_core.teaching.workshop.lesson import Guess, Lesson, LessonResult, Settings
from irt_core.teaching.workshop.lessons import LESSONS
from pages.widgets import state
from pages.widgets.choices import choose, kept, recall, remember
from pages.widgets.display import chart, plain
from pages.widgets.jobs import show_jobs
from pages.widgets.links import offer_link
from pages.widgets.shown import trust

KEYS = list(LESSONS)


def follow_link() -> None:
    """An address that this page wrote itself is no news, and may lag behind a slider."""
    query = st.query_params.to_dict()
    if not is_link(query, "lesson") or query in st.session_state.get("workshop-addresses", ()):
        return
    st.session_state.setdefault("workshop-addresses", []).append(query)
    try:
        lesson, settings = experiments.from_query(query)
    except InputError as error:
        st.error(plain(error), icon=":material/link_off:")
        return
    choose("workshop-lesson", lesson.key)
    for name, value in settings.items():
        choose(f"{lesson.key}:{name}", value)


def keep_in_address(query: dict[str, str]) -> None:
    """So that a reload stays here. Only on a change, or the Back button could never leave."""
    written = st.session_state.setdefault("workshop-addresses", [])
    if query not in written[-1:] or "lesson" not in st.query_params:
        written.append(query)
        if st.query_params.to_dict() != query:
            st.query_params.from_dict(query)


def choose_settings(lesson: Lesson) -> Settings:
    settings = {}
    for column, control in zip(
        st.columns(len(lesson.controls), gap="medium"), lesson.controls, strict=True
    ):
        key = f"{lesson.key}:{control.name}"
        options = kept(key)
        st.session_state.setdefault(key, control.default)
        settings[control.name] = column.select_slider(
            control.label, control.levels, format_func="{:,g}".format, **options
        )
    return settings


def ask(question: str, options: list[str], key: str) -> int | None:
    picked = st.radio(f"**{question}**", options, None, **kept(key))
    return None if picked is None else options.index(picked)


def experiment(lesson: Lesson, settings: Settings, guess: int | None) -> list[SavedFit] | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(width="content")
        offer_link(experiments.to_query(lesson, settings), "this lesson with these settings")
    # Jobs before fits: a job that ends in between then causes a rerun, and is not missed.
    running = show_jobs(state.fit_jobs())
    fits = experiments.finished(state.store(), lesson, settings)
    if fits is None:
        buttons.button(
            "Run the experiment",
            key="run-experiment",
            type="primary",
            disabled=running or guess is None,
            on_click=state.submit,
            args=(lambda: experiments.jobs_for(state.store(), lesson, settings),),
        )
    elif fits and buttons.button("Open in the workbench", key="open-experiment"):
        state.show_fit(fits[-1])
        st.switch_page("pages/results.py")
    return fits


def first_guess(lesson: Lesson) -> Guess | None:
    """The prediction that stood when this lesson first showed a result."""
    stored = recall(f"predicted:{lesson.key}")
    return Guess(**stored) if stored else None


def start_again(lesson: Lesson) -> None:
    remember(f"predicted:{lesson.key}", None)
    for key in ("guess", "check"):
        choose(f"{key}:{lesson.key}", None)


def show(lesson: Lesson, settings: Settings, outcome: LessonResult, picked: int) -> None:
    guess = first_guess(lesson) or Guess(picked, settings)
    remember(f"predicted:{lesson.key}", asdict(guess))
    right, words = experiments.verdict(lesson, settings, outcome, guess, picked)
    if right:
        st.success(words, icon=":material/check_circle:")
    else:
        st.info(words, icon=":material/lightbulb:")
    st.markdown(outcome.text)
    for column, drawn in zip(st.columns(len(outcome.charts)), outcome.charts, strict=True):
        with column:
            chart(drawn.figure, drawn.name, drawn.reading)
    st.markdown(f"**Now try:** {lesson.next_try}")


def check(lesson: Lesson) -> None:
    st.subheader("3. Check", anchor=False)
    replies = lesson.check.options
    if (picked := ask(lesson.check.question, list(replies), f"check:{lesson.key}")) is None:
        return
    if picked != lesson.check.right:
        st.warning(f"**Not quite.** {list(replies.values())[picked]}", icon=":material/replay:")
        return
    st.success(f"**Right.** {list(replies.values())[picked]}", icon=":material/check_circle:")
    for following in KEYS[KEYS.index(lesson.key) + 1 :][:1]:
        st.button(
            f"Next: {LESSONS[following].title}",
            key="next-lesson",
            type="primary",
            on_click=choose,
            args=("workshop-lesson", following),
        )


follow_link()
kept_lesson = kept("workshop-lesson")
st.session_state.setdefault("workshop-lesson", KEYS[0])
lesson = LESSONS[
    st.segmented_control(
        "Lesson",
        KEYS,
        required=True,
        format_func=lambda key: LESSONS[key].title,
        label_visibility="collapsed",
        **kept_lesson,
    )
]
st.title(f"Lesson {KEYS.index(lesson.key) + 1}: {lesson.title}", anchor=False)
main, side = st.columns([7, 2], gap="medium")
outcome = None
with main:
    st.markdown(f"**Goal:** {lesson.goal}\n\n{lesson.introduction}")
    st.subheader("1. Predict", anchor=False)
    predicting = st.container()
    st.subheader("2. Experiment", anchor=False)
    settings = choose_settings(lesson)
    with predicting:
        first = first_guess(lesson)
        question = lesson.prediction.question(first.settings if first else settings)
        guess = ask(question, list(lesson.prediction.options), f"guess:{lesson.key}")
    keep_in_address(experiments.to_query(lesson, settings))
    fits = experiment(lesson, settings, guess)
    if guess is None:
        st.caption("Make your prediction first. The result shows here.")
    elif fits is not None:
        outcome = lesson.outcome(settings, [saved.fit for saved in fits])
        for saved in fits:
            # The lesson itself speaks of a run that is cut short on purpose, and of a runaway.
            if not saved.fit.sampling and not saved.fit.diagnostics.runaway:
                trust(saved)
        show(lesson, settings, outcome, guess)
        check(lesson)
        st.button(
            "Clear my answers to this lesson",
            key="start-again",
            type="tertiary",
            icon=":material/restart_alt:",
            on_click=start_again,
            args=(lesson,),
        )
with side.container(key="in-sight", border=True, gap="xsmall"):
    st.caption("Words in this lesson")
    for term, meaning in experiments.terms(lesson, outcome).items():
        st.markdown(f"**{term}.** :small[{meaning}]")
