"""The server's queue, and its jobs' progress on a page."""

import atexit
import threading
from functools import cache

import streamlit as st

from irt_core.jobs.job import CLASS_RULES, Job
from irt_core.jobs.queue import Queue
from irt_core.jobs.tasks import PRELOAD, compile_jobs
from irt_core.mode import join_code
from pages.widgets.display import plain

REFUSED = "refused-launch"
# Every open page asks this often, which a room full of them would feel.
_POLL_SECONDS = 1.5 if join_code() else 0.25

_creating = threading.Lock()


def queue() -> Queue:
    """One for all sessions, so that a job outlives the page that launched it."""
    with _creating:
        return _queue()


@cache
def _queue() -> Queue:
    made = Queue(preload=PRELOAD, rules=CLASS_RULES if join_code() else None)
    atexit.register(made.close)
    return made


def prepare_stan() -> None:
    for job in queue().jobs():
        queue().dismiss(job)
    queue().submit(*compile_jobs())


def show_preparation() -> None:
    """How far the download and the compiles are, while there are any."""
    if active := [job for job in queue().jobs() if job.active]:
        _watch_preparation(active)


def show_failed_preparation() -> None:
    jobs = queue().jobs()
    failed = [job for job in jobs if job.error]
    if failed and not any(job.active for job in jobs) and compile_jobs():
        st.error(
            f"**Stan is not ready.** {plain(failed[-1].error)}  \nUntil it is, fits are "
            "provisional, by maximum likelihood. All that needs no Stan fit works as usual.",
            icon=":material/error:",
        )
        st.button("Try again", on_click=prepare_stan)


def show_jobs(jobs: list[Job]) -> bool:
    """Failures, and live progress with a cancel button. Returns whether any job is under way.

    The page runs again when one ends.
    """
    active = [job for job in jobs if job.active]
    if reason := st.session_state.pop(REFUSED, ""):
        st.warning(plain(reason), icon=":material/hourglass_top:")
    for job in jobs:
        if job.state == "failed":
            with st.container(horizontal=True, vertical_alignment="center"):
                if job.held_up:  # the reason is at the top of the page
                    text = f"**{plain(job.title)}** needs Stan, which could not be set up."
                    st.warning(f"{text} It starts if Try again succeeds. {plain(job.remark)}")
                else:
                    st.error(f"**{plain(job.title)} failed.** {plain(job.error)}")
                st.button("Dismiss", key=f"dismiss:{job.id}", on_click=queue().dismiss, args=(job,))
    if active:
        # A compile takes minutes, and quick polls would take the CPU from it.
        slowly = all(job.held_up for job in active)
        st.fragment(_watch, run_every=4 * _POLL_SECONDS if slowly else _POLL_SECONDS)(active)
    return bool(active)


@st.fragment(run_every=4 * _POLL_SECONDS)
def _watch_preparation(jobs: list[Job]) -> None:
    if not (job := next((job for job in jobs if job.active), None)):
        st.rerun()
    percent = "" if job.share is None else f", {job.share:.0%}"
    st.badge(
        f"Setting up Stan, step {jobs.index(job) + 1} of {len(jobs)}{percent}",
        icon=":material/hourglass_top:",
        help=f"{plain(job.stage)}. This happens once. Meanwhile, fits are provisional.",
    )


def _watch(jobs: list[Job]) -> None:
    if not all(job.active for job in jobs):
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            percent = "" if job.share is None else f", {job.share:.0%} done"
            stage = "Starts by itself when Stan is set up" if job.held_up else job.stage
            text = f"**{plain(job.title)}**: {plain(stage)}{percent}"
            if job.held_up and job.remark:
                text += f". {plain(job.remark)}"
            st.progress(_bounded(job.share or 0.0), text=text)
            st.button("Cancel", key=f"cancel:{job.id}", on_click=queue().cancel, args=(job,))


def _bounded(share: float) -> float:
    return min(max(share, 0.0), 1.0)
