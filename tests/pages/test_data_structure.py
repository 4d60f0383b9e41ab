"""Survey weights and dimensions on the Data and Model pages."""

import irt_core as irt
from irt_core.store.selection import Selection
from tests.pages.test_data import run, upload, widget


def test_one_click_makes_the_proposed_scales_a_model(open_page, store):
    app = open_page("data", responses=irt.load_example("bfi"))
    assert not any("N1" in button.label for button in app.button)
    assert not app.button(key="use-scales-above").click().run().exception
    assert [x.name for x in Selection.load(store).model.latent.dimensions] == list("ACENO")


def test_weights_are_applied_and_turned_off(open_page, store):
    def current():
        return store.data(Selection.load(store).data_id).responses

    frame = irt.simulate(60, 5).to_frame().assign(TOTWGT=[1.5, 4.5] * 30, school=[*"abc"] * 20)
    app = upload(open_page("data"), frame.to_csv().encode())
    assert current().weighted and "48" in [metric.value for metric in app.metric]
    app = run(widget(app.selectbox, "weights").set_value(""))
    assert not current().weighted
    run(widget(app.selectbox, "weights").set_value("TOTWGT"))
    assert current().weighted
    app = open_page("model", model=irt.Model(population=irt.Multilevel("~ (1 | school)")))
    next(x for x in app.button if x.label == "use no weights").click().run()
    assert not current().weighted
