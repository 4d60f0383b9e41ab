from irt_core.simulation import simulate
from irt_core.store.selection import Selection
from tests.known_fits import known_fit


def text(app):
    return " ".join(element.value for element in app.markdown)


def test_an_empty_store_offers_an_example(open_page):
    app = open_page("saved").button("load-example").click().run()
    assert "ICAR pilot sample" in text(app)


def test_an_older_fit_of_other_data_reopens_on_the_results_page(open_page, store):
    wanted = store.save_fit(known_fit(simulate(30, 4), "nh2pl1"))
    store.save_fit(known_fit(simulate(30, 4), "oh2pl"))
    app = open_page("saved", responses=simulate(20, 3)).button(f"open:{wanted.id}").click().run()
    assert app.title[0].value == "Results" and app.selectbox[0].value == wanted.id
    assert store.data(Selection.load(store).data_id).n_persons == 30


def test_renaming_keeps_text_as_text_and_refuses_an_empty_name(open_page, store):
    app = open_page("saved", fits=[known_fit(simulate(30, 4), converged=False)])
    [saved] = store.fits()
    assert "Did not converge" in text(app)
    for name in ("![x](y)", " "):
        app.text_input(f"name:{saved.id}").set_value(name)
        app.button(f"save-name:{saved.id}").click().run()
    assert store.fits()[0].name == "![x](y)" and "![x](y)" not in text(app)
    assert "A name needs" in app.error[0].value


def test_deleting_the_current_data_empties_the_pages(open_page, store):
    app = open_page("saved", fits=[known_fit(simulate(30, 4))])
    assert "and its fits" in text(app)
    app.button(f"delete:{store.data_sets()[0].id}").click().run()
    assert not store.fits() and not store.data_sets()
    assert app.switch_page("pages/fit.py").run().button("load-example")


def test_a_damaged_entry_is_named_and_can_be_deleted(open_page, store):
    bad = store.save_fit(known_fit(simulate(30, 4)))
    (bad.folder / "fit.zip").write_bytes(b"")
    app = open_page("saved", responses=simulate(20, 3))
    assert "damaged" in app.warning[0].value and "20 persons" in text(app)
    assert not app.button(f"delete:{bad.id}").click().run().warning
