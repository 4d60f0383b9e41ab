import pytest
from streamlit.testing.v1 import AppTest

from irt_core.paths import ROOT
from irt_core.store.selection import Selection
from irt_core.store.store import Store
from pages.widgets.jobs import queue


@pytest.fixture
def store(home):
    return Store(home)


@pytest.fixture
def open_page(store):
    """open_page("results", responses=..., fits=[...], model=...) is that page in a new session.

    What is given is saved and made current first; the responses default to those of the fits.
    """

    def open_(name, *, responses=None, fits=(), model=None):
        changes = {"model": model} if model else {}
        for fit in fits:
            store.save_fit(fit)
            responses = responses or fit.responses
        if responses:
            changes["data_id"] = store.save_data(responses).id
        Selection.load(store).model_copy(update=changes).save(store)
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120).run()
        app.switch_page(f"pages/{name}.py").run()
        assert not app.exception
        return app

    yield open_
    for job in queue().jobs(str(store.folder)):
        queue().cancel(job)


@pytest.fixture
def finish_fits(store):
    """finish_fits(app) waits for the launched fits and reruns the page, as a browser would."""

    def finish(app):
        assert queue().wait(queue().jobs(str(store.folder)), timeout=900)
        app.run()
        assert not app.exception
        return app

    return finish
