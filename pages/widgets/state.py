"""What the user is working on: the data, the model and the fits.

Fits live in the store and jobs in the queue, both outside the session. A tab keeps its own
selection, so that another tab cannot change its data; a new one starts from the latest selection.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NoReturn
from weakref import WeakValueDictionary

import streamlit as st

from irt_core.data.examples import EXAMPLES, load_example
from irt_core.data.responses import Responses
from irt_core.engines.engine import engine_for
from irt_core.errors import InputError, WorkbenchError
from irt_core.jobs import tasks
from irt_core.jobs.job import Job
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.store.entries import SavedData, SavedFit
from irt_core.store.record import UnreadableError
from irt_core.store.selection import Selection
from pages.widgets.classroom import store as store
from pages.widgets.display import plain
from pages.widgets.jobs import REFUSED, queue, show_jobs

_FIRST_EXAMPLE = "icar-100"
_OPEN: WeakValueDictionary[object, Selection] = WeakValueDictionary()  # by tab, while it lasts


def current_data() -> SavedData | None:
    data_id = _selection().data_id
    return store().data(data_id) if data_id else None


def current_responses() -> Responses | None:
    if not (data := current_data()):
        return None
    try:
        return data.responses
    except UnreadableError as error:
        st.error(plain(error), icon=":material/error:")
        _select(data_id=None)
        return None


def use_responses(responses: Responses) -> None:
    """Save them and make them the current data."""
    use_data(store().save_data(responses))


def use_data(data: SavedData) -> None:
    _keep(_selection().with_data(data))


def clear_data() -> None:
    _keep(_selection().with_data(None))


def current_model() -> Model:
    """The chosen model or, while it cannot fit the data, the nearest one that can."""
    with suppress(UnreadableError):
        if data := current_data():
            return _selection().model_for(data)
    return _selection().model


def use_model(model: Model) -> None:
    """One without an item prior is what maximum likelihood made of a model, and is passed over."""
    if engine_for(model) != "mml":
        _keep(_selection().with_model(model, current_data()))


def current_fits() -> list[SavedFit]:
    """Finished fits of the current data: the one on show, if one was chosen, then newest first."""
    return _selection().ordered(store().fits_of(data)) if (data := current_data()) else []


def own_model_first(fits: list[SavedFit]) -> list[SavedFit]:
    return _selection().ordered(fits, current_model())


def show_fit(saved: SavedFit) -> None:
    """Put a fit first among the current fits, changing to its data if need be."""
    use_data(store().data_of(saved, current_data()))
    _select(fit_id=saved.id, openings=openings() + 1)


def openings() -> int:
    """Changes whenever a fit is put on show, so that a page's earlier pick can give way."""
    return _selection().openings


def refusal(model: Model) -> str | None:
    """Why the model cannot be fitted to the current data, if it cannot."""
    try:
        if responses := current_responses():
            Layout.of(responses, model)
    except InputError as error:
        return str(error)
    return None


def launch(
    models: Iterable[Model], seed: int = 1, engines: Sequence[str] = (), beside: str = ""
) -> None:
    """Fit the current data in the background; by default, each model with its usual engine.

    The newest fit then goes on show, unless the one with the ID `beside` is to stay there.
    """
    if data := current_data():
        pairs = [(model, x) for model in models for x in engines or [engine_for(model)]]
        submit(lambda: tasks.fit_jobs(store(), data, pairs, seed))
        _select(fit_id=beside or None)


def submit(jobs: Callable[[], list[Job]]) -> None:
    """A refusal shows where the jobs' progress would have, also after a change of page."""
    try:
        queue().submit(*jobs())
    except WorkbenchError as error:
        st.session_state[REFUSED] = str(error)


def fit_jobs() -> list[Job]:
    """This user's fits in the queue, on any data."""
    return [job for job in queue().jobs(str(store().folder)) if not job.for_page]


def current_jobs() -> list[Job]:
    return [job for job in fit_jobs() if job.arguments["data_id"] == _selection().data_id]


def need_responses() -> Responses:
    """The current data. Without any, offer an example and stop the page."""
    return current_responses() or _offer_data()


def _offer_data() -> NoReturn:
    st.info("There are no responses to work with yet.", icon=":material/table:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            f"Load an example: {EXAMPLES[_FIRST_EXAMPLE].title}",
            key="load-example",
            type="primary",
            on_click=lambda: use_responses(load_example(_FIRST_EXAMPLE)),
        )
        st.page_link("pages/data.py", label="Upload or simulate data", icon=":material/upload:")
    st.stop()


def need_fits() -> list[SavedFit]:
    """`current_fits()`, under the progress of any that are running.

    Without any, offer to fit the current model, and stop the page.
    """
    need_responses()
    # Jobs before fits: a job that ends in between then causes a rerun, and is not missed.
    show_jobs(current_jobs())
    if not (fits := current_fits()):
        offer_fits([current_model()], "Nothing is fitted yet.")
    return fits


def offer_fits(models: list[Model], message: str) -> NoReturn:
    if any(job.active for job in current_jobs()):
        st.stop()
    if why := next(filter(None, map(refusal, models)), None):
        st.warning(plain(why), icon=":material/warning:")
        st.page_link("pages/model.py", label="Change the model", icon=":material/function:")
        st.stop()
    st.info(message, icon=":material/play_circle:")
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Fit " + " and ".join(plain(model.name) for model in models)
        st.button(label, key="fit-lacking", type="primary", on_click=launch, args=(models,))
        st.page_link("pages/fit.py", label="Choose other models", icon=":material/tune:")
    st.stop()


def _selection() -> Selection:
    key = f"selection:{store().folder}"
    if key not in st.session_state:
        st.session_state[key] = Selection.load(store())
    _OPEN[_tab()] = st.session_state[key]
    return st.session_state[key]


def data_in_use() -> list[str]:
    """By a job, or by another tab."""
    others = [x.data_id for tab, x in list(_OPEN.items()) if tab != _tab() and x.data_id]
    return [*others, *(job.arguments["data_id"] for job in fit_jobs())]


def _tab() -> object:
    return st.session_state.setdefault("tab", object())


def _select(**changes: object) -> None:
    _keep(_selection().model_copy(update=changes))


def _keep(selection: Selection) -> None:
    # Models that differ only by name are equal, so compare what would be written.
    if selection.model_dump_json() != _selection().model_dump_json():
        st.session_state[f"selection:{store().folder}"] = selection
        selection.save(store())
