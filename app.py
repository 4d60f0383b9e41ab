"""The dashboard: navigation, and what starts and stops with the server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from irt_core.errors import WorkbenchError
from irt_core.paths import ROOT
from pages.widgets import jobs
from pages.widgets.display import plain

GROUPS = {
    "Workbench": (
        ("pages/data.py", "Data", ":material/table:"),
        ("pages/model.py", "Model", ":material/function:"),
        ("pages/fit.py", "Fit", ":material/play_circle:"),
        ("pages/results.py", "Results", ":material/show_chart:"),
        ("pages/shrinkage.py", "Shrinkage", ":material/compress:"),
        ("pages/saved.py", "Saved", ":material/folder_open:"),
    ),
}


def main() -> None:
    st.set_page_config("IRT Workbench", layout="wide", initial_sidebar_state=230)
    pages = {
        group: [
            st.Page(file, title=title, icon=icon)
            for file, title, icon in rows
            if (ROOT / file).exists()
        ]
        for group, rows in GROUPS.items()
    }
    # A default page has no address of its own, so the root is a page that only leads to the first.
    root = st.Page(
        lambda: st.switch_page("pages/data.py"), title="Start", default=True, visibility="hidden"
    )
    page = (
        st.navigation({"": [root]} | pages, expanded=True)
        if (ROOT / "pages/data.py").exists()
        else st.navigation(pages)
    )
    with st.sidebar:
        jobs.show_preparation()
    page.run()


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

# Only AppTest runs this; the server calls main() itself.
if __name__ == "__main__":
    main()
