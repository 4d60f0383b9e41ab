"""The dashboard: navigation, and what starts and stops with the server."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit import config, runtime

from irt_core.errors import WorkbenchError
from pages.widgets import jobs, study_pages
from pages.widgets.display import plain

GROUPS = {
    "IRT Workbench": (
        ("pages/data.py", "Data", ":material/table:"),
        ("pages/model.py", "Model", ":material/function:"),
        ("pages/fit.py", "Fit", ":material/play_circle:"),
        ("pages/results.py", "Results", ":material/show_chart:"),
        ("pages/shrinkage.py", "Shrinkage", ":material/compress:"),
        ("pages/checks.py", "Checks", ":material/fact_check:"),
        ("pages/groups.py", "Groups", ":material/groups:"),
        ("pages/dimensions.py", "Dimensions", ":material/hub:"),
        ("pages/samplers.py", "Samplers", ":material/speed:"),
        ("pages/saved.py", "Saved", ":material/folder_open:"),
    ),
    "Simulation lab": study_pages.PAGES,
}
# Without an icon of ours, the browser would fetch the page's from Google's servers.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    '<rect width="32" height="32" rx="7" fill="#1470B0"/>'
    '<path d="M5 24C19 24 13 8 27 8" fill="none" stroke="#fff" stroke-width="4"/></svg>'
)


def main() -> None:
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=230)
    pages = {
        group: [st.Page(file, title=title, icon=icon) for file, title, icon in rows]
        for group, rows in GROUPS.items()
    }
    # A default page has no address of its own, so the root only leads to the first page.
    root = st.Page(open_first_page, title="Start", default=True, visibility="hidden")
    page = st.navigation({"": [root]} | pages, expanded=True)
    st.set_page_config(f"{page.title} · IRT Workbench")
    with st.sidebar:
        jobs.show_preparation()
    page.run()


def open_first_page() -> None:
    st.switch_page("pages/data.py")


def show_error(error: Exception) -> bool:
    """In place of a traceback, which the terminal has."""
    if isinstance(error, WorkbenchError):
        st.error(plain(error), icon=":material/error:")
    else:
        st.error(
            "Something went wrong on this page. Your data and fits are saved. "
            "The terminal that runs IRT Workbench has the details.",
            icon=":material/bug_report:",
        )
    return True


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    jobs.queue().warm()
    jobs.prepare_stan()
    try:
        yield
    finally:
        jobs.queue().close()


app = st.App(main, lifespan=lifespan, on_script_error=show_error)

if __name__ != "__main__":
    # A flag or a STREAMLIT_* variable can override .streamlit/config.toml. There is no log-in, so
    # anyone who could reach the server could read and delete the user's data.
    if st.get_option("server.address") not in ("127.0.0.1", "localhost", "::1"):
        sys.exit("IRT Workbench serves this computer only: server.address must be 127.0.0.1.")
    config.set_option("browser.gatherUsageStats", False)
elif runtime.exists():  # AppTest, which does not look for an App
    main()
else:  # python app.py
    app.run(config={"server.address": "127.0.0.1", "browser.gatherUsageStats": False})
