from dataclasses import replace

import pytest

from irt_core.errors import InputError
from irt_core.models.item_priors import WishartItems
from irt_core.models.model import Model
from irt_core.simulation import simulate
from irt_core.store.selection import Selection
from irt_core.store.store import Store
from tests.known_fits import known_fit


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "a [folder]")


def test_the_same_data_are_saved_once_and_keep_the_name_they_were_given(store, awkward_fit):
    store.rename(store.save_data(awkward_fit.responses), " =1+1 ")
    store.save_data(replace(awkward_fit.responses, name="copy"))
    [data] = Store(store.folder).data_sets()
    assert data.name == data.responses.name == "=1+1"
    assert data.responses.persons == awkward_fit.responses.persons
    with pytest.raises(InputError, match="A name needs"):
        store.rename(data, "  ")


def test_fits_are_listed_by_data_newest_first_under_distinct_names(store, awkward_fit):
    for fit in (awkward_fit, awkward_fit, replace(awkward_fit, seed=2), known_fit(simulate(9, 3))):
        store.save_fit(fit)
    names = [saved.name for saved in store.fits(awkward_fit.responses.fingerprint)]
    assert names == ["oh2pl, seed 2", "oh2pl (2)", "oh2pl"]
    assert [saved.name for saved in store.fits()] == ["oh2pl", *names]


def test_fits_are_deleted_with_their_last_data_set(store, awkward_fit):
    first = store.save_data(awkward_fit.responses)
    second = store.save_data(replace(awkward_fit.responses, truth=None))
    store.save_fit(awkward_fit)
    other = store.save_fit(known_fit(simulate(9, 3)))
    store.delete(first)
    assert len(store.fits()) == 2
    store.delete(second)
    store.delete(second)
    assert list(store.folder.glob("*/*")) == [other.folder]


def test_a_damaged_entry_does_not_break_the_list(store, awkward_fit):
    good, bad = store.save_fit(awkward_fit), store.save_fit(awkward_fit)
    (bad.folder / "fit.zip").write_bytes(b"PK")
    (store.folder / "data" / "empty").mkdir(parents=True)
    (store.folder / "fits" / "Thumbs.db").touch()
    assert (store.fits(), store.data_sets()) == ([good], [])
    assert [entry.id for entry in store.damaged()] == ["empty", bad.id]
    store.delete(store.damaged()[1])
    assert not bad.folder.exists()


def test_the_selection_is_kept_and_a_damaged_one_starts_afresh(store):
    selection = Selection(data_id="x", model=Model(WishartItems(df=5), "mine"))
    selection.save(store)
    assert Selection.load(store) == selection
    (store.folder / "selection.json").write_text("{")
    assert Selection.load(store) == Selection()
