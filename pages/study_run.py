"""Plan a study and start it; stop, resume, extend or delete the user's own."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from irt_core.errors import WorkbenchError
from irt_core.jobs.job import Job
from irt_core.mode import join_code
from irt_core.study import catalogue
from irt_core.study.folder import is_running, read_record, request_stop, stored_fits
from irt_core.study.plan import Plan
from irt_core.study.plan_file import plan_to_toml
from irt_core.study.timing import Forecast, timing_job
from pages.widgets import study_selection as lab
from pages.widgets.display import headed, plain, refusals
from pages.widgets.jobs import queue
from pages.widgets.state import store
from pages.widgets.study_builder import build_plan

home = store().folder


def seconds_per_fit(plan: Plan) -> float | None:
    """None until a worker has timed this plan. Only one plan is timed at a time."""
    wanted = timing_job(plan, f"timing:{home}")
    jobs = queue().jobs(wanted.owner)
    job = next((job for job in jobs if job.arguments == wanted.arguments), None)
    if job and job.state == "done":
        return job.result
    if job and not job.active:
        queue().dismiss(job)
        raise WorkbenchError(f"The plan could not be timed. {job.error}")
    active = [job for job in jobs if job.active] or queue().submit(wanted)
    await_timing(active[0])
    return None


@st.fragment(run_every=0.5)
def await_timing(job: Job) -> None:
    if not job.active:
        st.rerun()
    st.caption(f"Estimating the time on this machine. {plain(job.stage)}…")


def show_charts(folder: Path) -> None:
    st.session_state[lab.PICKER] = str(folder)
    st.switch_page("pages/study_accuracy.py")


def new_study() -> None:
    if not (plan := build_plan()):
        return
    st.write(
        f"**{plan.n_fits:,} fits**: {plan.n_conditions:,} conditions, counting each model, × "
        f"{plan.replications:,} replications."
    )
    forecast = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", catalogue.free_name(home), max_chars=60, width=240)
        workers = st.number_input("Cores", 1, queue().cores, queue().cores, key="cores", width=130)
        with forecast:
            if seconds := seconds_per_fit(plan):
                st.info(str(Forecast(plan.n_fits, 0, workers, seconds)), icon=":material/timer:")
        started = st.button("Start", type="primary", disabled=not seconds, key="start-study")
        st.download_button(
            "Download the plan",
            plan_to_toml(plan),
            "plan.toml",
            type="tertiary",
            icon=":material/download:",
            on_click="ignore",
        )
    if started:
        folder = catalogue.new_folder(home, name)
        with st.spinner("Starting…"):
            catalogue.start(plan, folder, workers)
        show_charts(folder)


def own_study(folder: Path, title: str) -> None:
    running = is_running(folder)
    with st.container(border=True):
        st.markdown(f"**{plain(title)}**")
        state, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
        try:
            with state:
                plan, stored = read_record(folder).plan, stored_fits(folder)
                word = "Running" if running else "Stopped" if stored < plan.n_fits else "Finished"
                st.progress(
                    min(stored / plan.n_fits, 1.0), f"{word}: {stored:,} of {plan.n_fits:,} fits"
                )
                if not running and (reason := catalogue.last_refusal(folder)):
                    st.error(plain(reason))
            with buttons:
                run_buttons(folder, plan, running, stored < plan.n_fits)
        except WorkbenchError as error:
            state.error(plain(error))
        inside = catalogue.is_inside(home, folder)
        with (
            buttons,
            st.popover("Delete" if inside else "Forget", disabled=running, type="tertiary"),
        ):
            st.write(
                "Its results cannot be brought back." if inside else "Its folder stays as it is."
            )
            if st.button("Confirm", key=f"remove:{folder}", type="primary"):
                catalogue.remove(home, folder)
                st.rerun()


def run_buttons(folder: Path, plan: Plan, running: bool, unfinished: bool) -> None:
    if st.button("Show charts", key=f"show:{folder}"):
        show_charts(folder)
    if running:
        st.button("Stop", key=f"stop:{folder}", on_click=request_stop, args=(folder,))
        return
    go = unfinished and st.button("Resume", key=f"resume:{folder}")
    with st.popover("Add replications"):
        more = st.number_input("How many more", 1, value=plan.replications, key=f"more:{folder}")
        st.caption(f"That adds {more * plan.n_conditions:,} fits.")
        if st.button("Add and run", key=f"add:{folder}", type="primary"):
            go, plan = True, replace(plan, replications=plan.replications + more)
    if go:
        with st.spinner("Starting…"):
            catalogue.start(plan, folder, st.session_state.get("cores", queue().cores))
        st.rerun()


def own_studies() -> None:
    titles = lab.studies()
    for folder in catalogue.own_studies(home):
        own_study(folder, titles.get(str(folder), folder.name))


headed(
    "Run a study", "Simulate many tests, fit each with every model, and watch the charts fill in."
)
if join_code():
    st.info(
        "A study would take every core, so a class cannot start one. The lab's other pages show "
        "the shipped studies.",
        icon=":material/school:",
    )
    st.stop()
if folders := catalogue.own_studies(home):
    st.subheader("Your studies")
    st.fragment(own_studies, run_every=2 if any(map(is_running, folders)) else None)()
    st.caption("A study keeps running when the dashboard is closed.")
st.subheader("New study")
with refusals():
    new_study()
